<?xml version="1.0" encoding="UTF-8"?>
<!--
  A made-up chip in the manner of IBM's Spyre; every number is invented. Each of two rows of cores
  is a two-way ring. Between them runs a third, with a stop for each pair's scratchpad and a bank
  at each end. Reads come along that ring, and blocks pass between cores on their own.

  A pair's 2 MiB is described as a half for each core, so a block that both need is held twice.
-->
<hardware version="1" name="triple-ring-32x2" extends="mesh-4x4" clock="1.5 GHz">
  <dimension name="x" cores="32" at="1" margin="1"/>
  <dimension name="y" cores="2" at="0 2"/>

  <local_memory size="1 MiB" reserved="0"/>

  <offchip_memory banks="2" at="0,1 last,1" bank_size="32 GiB" bank_bandwidth="100 GB/s"/>

  <network name="noc0" remove="true"/>
  <network name="noc1" remove="true"/>
  <network name="rings" links="x+1 x-1 y+1 y-1" wrap="true" multicast="true"
           link_bandwidth="128 B/cycle" hop_latency="2 cycles" latency="40 cycles"
           flit="128" packet="8 KiB"/>
  <mover name="reader" network="rings" issue="8 cycles"/>
  <mover name="writer" network="rings" issue="8 cycles"/>

  <!-- A product of 128 x 128 x 128 is 64 of tiles, and takes 4,096 cycles. The accumulator holds
       its whole result. -->
  <matrix_unit array_tiles="4" lofi="64 cycles" hifi2="64 cycles"
               hifi3="64 cycles" hifi4="64 cycles" operand_stall="0"
               narrow_registers="16" wide_registers="16"/>
</hardware>
