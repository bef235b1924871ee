<?xml version="1.0" encoding="UTF-8"?>
<!--
  Tenstorrent Blackhole p150. docs/hardware.md explains the fields. Sources:
    [metal]  TT-Metalium 0.59: soc_descriptors/blackhole_140_arch.yaml, its core descriptor,
             hw/inc/blackhole/{dev_mem_map.h, noc/noc_parameters.h} and the runtime's limits
    [card]   Tenstorrent's specification of the p150 card
    [noc]    tenstorrent/tt-low-level-documentation, "Noc Estimator" measurements on silicon
    [fit]    tools/bench/network, which fits to [noc]
    [lang]   tenstorrent/tt-lang, benchmarks/microbench/RESULTS.md, measured on silicon
    [gemm]   tenstorrent/tt-metal, tech_reports/GEMM_FLOPS
  "Estimate" marks a number that no source states, and says what it rests on.

  The number formats are Wormhole's. So are the launch time and the cycles of the vector and scalar
  units and of elementwise and reduce, which are all estimates here. clock: [gemm].
-->
<hardware version="1" name="blackhole-p150" extends="wormhole-n150" architecture="blackhole"
          clock="1.35 GHz">

  <!-- [metal]: a 17x12 torus with 14x10 workers, of which the last column dispatches. -->
  <dimension name="x" cores="13" at="1-7 10-16" min_nodes="17"/>
  <dimension name="y" cores="10" at="2-11" min_nodes="12"/>

  <!-- [metal]. `reserved` is the first address that its allocator gives out. -->
  <local_memory size="1536 KiB" reserved="98304" alignment="16"
                buffers="32" semaphores="16" arguments="256"/>

  <!-- Positions, size and alignments: [metal]. Bandwidth: [card], 512 GB/s in all. The rest:
       [fit]. -->
  <offchip_memory banks="8" at="0,11 0,3 0,8 0,6 9,11 9,3 9,8 9,6"
                  bank_size="4278190080" bank_bandwidth="64 GB/s"
                  read_efficiency="0.9192" write_efficiency="0.8584"
                  latency="99.62 cycles" write_latency="14.25 cycles" read_access="21.17 cycles"
                  read_alignment="64" write_alignment="16"/>

  <!-- Flit (one a cycle) and packet: [metal]. Routes are as on Wormhole. hop_latency: from the 153
       cycles that a trip round the 17 columns adds in [noc]. The rest: [fit]. -->
  <network name="noc0" links="x+1 y+1" wrap="true" multicast="true"
           link_bandwidth="64 B/cycle" hop_latency="9 cycles" latency="77.58 cycles"
           flit="64" packet="16 KiB" buffer="867" send_efficiency="0.9572"
           multicast_setup="1.495 cycles" multicast_hop="17.57 cycles"/>
  <network name="noc1" links="y-1 x-1" wrap="true" multicast="true"
           link_bandwidth="64 B/cycle" hop_latency="9 cycles" latency="77.58 cycles"
           flit="64" packet="16 KiB" buffer="867" send_efficiency="0.9644"
           multicast_setup="1.495 cycles" multicast_hop="17.57 cycles"/>

  <!-- NCRISC and BRISC. code_size: [metal]. Times: [fit]; the writer's address is Wormhole's. -->
  <mover name="reader" network="noc0" issue="32.77 cycles" address="2.385 cycles"
         code_size="24 KiB"/>
  <mover name="writer" network="noc1" issue="25.17 cycles" code_size="48 KiB"/>

  <!-- Tile, registers and code_size: [metal]. Products: [gemm]. Wormhole's HiFi4 defect is not
       reported here. The rest is found as Wormhole's is: a round trip in [lang] takes about 85
       cycles plus 64 a bf16 tile, and 42 a tile once the halves overlap. accumulate: half of pack.
       reconfigure is fitted too. -->
  <matrix_unit tile_rows="32" tile_columns="32"
               lofi="16 cycles" hifi2="32 cycles" hifi3="48 cycles" hifi4="64 cycles"
               safe_wide_fidelity="hifi4" narrow_registers="8" wide_registers="4"
               unpack_bandwidth="64 B/cycle" wide_unpack_bandwidth="32.78 B/cycle"
               pack_bandwidth="93 B/cycle" accumulate_bandwidth="47 B/cycle" operand_stall="0.05054"
               fetch="10 cycles" handoff="85 cycles" reconfigure="21.7 cycles" code_size="24 KiB"/>
</hardware>
