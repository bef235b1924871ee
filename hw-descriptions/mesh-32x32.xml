<?xml version="1.0" encoding="UTF-8"?>
<!--
  A made-up chip: a large mesh of cores with small memories and no multicast, so a shared block is
  forwarded from neighbour to neighbour. Every number is invented.
-->
<hardware version="1" name="mesh-32x32" extends="mesh-4x4">
  <dimension name="x" cores="32"/>
  <dimension name="y" cores="32"/>

  <local_memory size="192 KiB" reserved="16 KiB"/>

  <offchip_memory banks="32" bank_bandwidth="32 GB/s"/>

  <network name="noc0" multicast="false" hop_latency="2 cycles"/>
  <network name="noc1" multicast="false" hop_latency="2 cycles"/>
</hardware>
