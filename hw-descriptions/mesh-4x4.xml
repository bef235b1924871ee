<?xml version="1.0" encoding="UTF-8"?>
<!--
  A made-up chip, to copy and change: every number here is invented. It has Wormhole's cores on
  two meshes whose links go both ways, between two columns of banks. Everything is placed by rule,
  so any grid and any number of banks work.
-->
<hardware version="1" name="mesh-4x4" extends="wormhole-n150">
  <dimension name="x" cores="4" at="1" margin="1" min_nodes="1"/>
  <dimension name="y" cores="4" at="0" min_nodes="1"/>

  <local_memory size="512 KiB" reserved="64 KiB"/>

  <offchip_memory banks="4" at="0,* last,*" bank_size="1 GiB" bank_bandwidth="16 GB/s"
                  read_efficiency="0.9" write_efficiency="0.9"
                  latency="100 cycles" write_latency="100 cycles"/>

  <network name="noc0" links="x+1 x-1 y+1 y-1" wrap="false" multicast="true"
           link_bandwidth="32 B/cycle" hop_latency="4 cycles" latency="40 cycles"
           send_efficiency="1" multicast_setup="0 cycles" multicast_hop="8 cycles"/>
  <network name="noc1" links="y+1 y-1 x+1 x-1" wrap="false" multicast="true"
           link_bandwidth="32 B/cycle" hop_latency="4 cycles" latency="40 cycles"
           send_efficiency="1" multicast_setup="0 cycles" multicast_hop="8 cycles"/>

  <matrix_unit safe_wide_fidelity="hifi4"/>
</hardware>
