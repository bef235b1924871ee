<?xml version="1.0" encoding="UTF-8"?>
<!--
  A slice of four TPU v5e chips, each with its own HBM.
    [book]   jax-ml/scaling-book, tpus.md
-->
<hardware version="1" name="tpu-v5e-2x2" extends="tpu-v5e">
  <dimension name="x" cores="2" spans_chips="true"/>
  <dimension name="y" cores="2" spans_chips="true"/>

  <!-- [book]: four links a chip, of 45 GB/s each way, which wrap only on a whole pod. hop_latency
       is an estimate, not measured, and stands for all of a transfer's latency. So are flit and
       packet, which only set how finely transfers share a link. -->
  <network name="ici" links="x+1 x-1 y+1 y-1" wrap="false"
           link_bandwidth="45 GB/s" port_bandwidth="180 GB/s"
           hop_latency="1 us" latency="0 us" flit="32" packet="64 KiB"/>
</hardware>
