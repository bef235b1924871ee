<?xml version="1.0" encoding="UTF-8"?>
<!--
  Tenstorrent Wormhole n150. docs/hardware.md explains the fields. Sources:
    [metal]  TT-Metalium 0.59: soc_descriptors/wormhole_b0_80_arch.yaml, its core descriptor,
             hw/inc/wormhole/{dev_mem_map.h, noc/noc_parameters.h} and the runtime's limits
    [isa]    tenstorrent/tt-isa-documentation, WormholeB0 (NoC and DRAMTile)
    [noc]    tenstorrent/tt-low-level-documentation, "Noc Estimator" measurements on silicon
    [fit]    tools/bench/network, which fits to [noc] and to the traces of tenstorrent/tt-npe
    [lang]   tenstorrent/tt-lang, benchmarks/microbench/RESULTS.md, measured on silicon
    [gemm]   tenstorrent/tt-metal, tech_reports/GEMM_FLOPS
  "Estimate" marks a number that no source states, and says what it rests on.

  clock: [gemm]. launch: estimate, not measured; it leaves out the host's dispatch.
-->
<hardware version="1" name="wormhole-n150" target="tenstorrent" architecture="wormhole_b0"
          clock="1 GHz" launch="1 us">

  <!-- [metal]: a 10x12 torus with 8x10 workers, of which 8 rows are usable. Which rows are
       harvested varies by chip; this takes the first 8. -->
  <dimension name="x" cores="8" at="1-4 6-9" min_nodes="10"/>
  <dimension name="y" cores="8" at="1-5 7-11" min_nodes="12"/>

  <!-- [metal]. `reserved` is the first address that its allocator gives out. -->
  <local_memory size="1464 KiB" reserved="97248" alignment="16"
                buffers="32" semaphores="16" arguments="256"/>

  <!-- Positions, size and alignments: [metal]. Bandwidth: [isa]. The rest: [fit]. -->
  <offchip_memory banks="12" at="0,11 0,1 0,5 0,7 5,1 5,11 5,2 5,9 5,8 5,3 5,5 5,7"
                  bank_size="1 GiB" bank_bandwidth="24 GB/s"
                  read_efficiency="0.9236" write_efficiency="0.8867"
                  latency="101 cycles" write_latency="114.1 cycles" read_access="9.8 cycles"
                  read_alignment="32" write_alignment="16"/>

  <!-- Routes, rate, hop and buffer: [isa]. Flit and packet: [metal]. The rest: [fit]. -->
  <network name="noc0" links="x+1 y+1" wrap="true" multicast="true"
           link_bandwidth="32 B/cycle" hop_latency="9 cycles" latency="76.4 cycles"
           flit="32" packet="8 KiB" buffer="512" send_efficiency="0.9385"
           multicast_setup="2.077 cycles" multicast_hop="17.05 cycles"/>
  <network name="noc1" links="y-1 x-1" wrap="true" multicast="true"
           link_bandwidth="32 B/cycle" hop_latency="9 cycles" latency="76.4 cycles"
           flit="32" packet="8 KiB" buffer="512" send_efficiency="0.8975"
           multicast_setup="2.077 cycles" multicast_hop="17.05 cycles"/>

  <!-- NCRISC and BRISC. code_size: [metal]. Times: [fit]. -->
  <mover name="reader" network="noc0" issue="21.32 cycles" address="12.68 cycles"
         code_size="16 KiB"/>
  <mover name="writer" network="noc1" issue="24.03 cycles" address="12.68 cycles"
         code_size="48 KiB"/>

  <!-- Tile, registers (half of DST, which is double-buffered) and code_size: [metal].
       Products: [gemm]. HiFi4 with fp32 sums corrupts elements: tt-metal issues 38306 and 40089.
       unpack: [isa], one unpacker's speed. fetch, pack and handoff: from [lang], where a round
       trip takes about 100 cycles plus 83 a bf16 tile, and 49 a tile once the two halves of DST
       overlap; the slower stage is taken to be unpack. accumulate: [isa].
       operand_stall and wide_unpack: tools/bench/fit_matmuls, which fits to measured matmuls.
       elementwise, reduce and reconfigure: estimates, not measured; the first two are taken as
       one LoFi and one HiFi2 product. -->
  <matrix_unit tile_rows="32" tile_columns="32"
               lofi="16 cycles" hifi2="32 cycles" hifi3="48 cycles" hifi4="64 cycles"
               safe_wide_fidelity="hifi3" narrow_registers="8" wide_registers="4"
               elementwise="16 cycles" reduce="32 cycles"
               unpack_bandwidth="64 B/cycle" wide_unpack_bandwidth="67.64 B/cycle"
               pack_bandwidth="60 B/cycle" accumulate_bandwidth="32 B/cycle" operand_stall="0.4666"
               fetch="17 cycles" handoff="100 cycles" reconfigure="40 cycles" code_size="23584"/>

  <!-- Accurate exp: the middle of the range measured in tt-metal issue 32968. Approximate exp:
       counted from tileloom_vector.h, 11.5 cycles a vector and 48 to set up; the vendor's, at 250,
       is ten times less exact. All others are estimates, not measured: a tile is 32 vectors of 32
       lanes [isa], so each instruction of a function, loads and stores included, is taken as 32
       cycles. -->
  <vector_unit fill="64 cycles">
    <function name="exp" time="1360 cycles" approximate_time="416 cycles"/>
    <!-- Three instructions. -->
    <function name="neg" time="96 cycles"/>
    <function name="abs" time="96 cycles"/>
    <!-- Five. -->
    <function name="add" time="160 cycles"/>
    <function name="sub" time="160 cycles"/>
    <function name="mul" time="160 cycles"/>
    <function name="min" time="160 cycles"/>
    <function name="max" time="160 cycles"/>
    <function name="and" time="160 cycles"/>
    <function name="or" time="160 cycles"/>
    <function name="not" time="160 cycles"/>
    <!-- Eight, with a condition. -->
    <function name="xor" time="256 cycles"/>
    <function name="eq" time="256 cycles"/>
    <function name="ne" time="256 cycles"/>
    <function name="lt" time="256 cycles"/>
    <function name="le" time="256 cycles"/>
    <function name="select" time="256 cycles"/>
    <!-- Sixteen. -->
    <function name="floor" time="512 cycles"/>
    <function name="ceil" time="512 cycles"/>
    <!-- About 25 for Newton steps, and half that for fewer steps. -->
    <function name="recip" time="800 cycles" approximate_time="400 cycles"/>
    <function name="sqrt" time="800 cycles" approximate_time="400 cycles"/>
    <function name="div" time="960 cycles" approximate_time="560 cycles"/>
    <function name="rsqrt" time="1600 cycles" approximate_time="800 cycles"/>
    <!-- Polynomials, priced as exp; pow is a log, a product and an exp. -->
    <function name="exp2" time="1360 cycles" approximate_time="416 cycles"/>
    <function name="log" time="1360 cycles"/>
    <function name="log2" time="1360 cycles"/>
    <function name="sin" time="1360 cycles"/>
    <function name="cos" time="1360 cycles"/>
    <function name="tanh" time="1360 cycles"/>
    <function name="erf" time="1360 cycles"/>
    <function name="pow" time="2880 cycles"/>
  </vector_unit>

  <!-- Estimates, not measured: an in-order RISC-V core that issues one instruction a cycle [isa],
       waits several for local memory, and needs a few such accesses for a queue operation. It
       has no float instructions, so a float operation is a call of a library routine. -->
  <scalar_unit operation="1 cycle" word="8 cycles" queue="20 cycles" float_operation="70 cycles"/>

  <!-- [metal]. Its fp16 cannot be reduced or packed from fp32 sums, so bf16 stands in. -->
  <format name="bf16" stored_as="bf16"/>
  <format name="fp32" stored_as="fp32"/>
  <format name="bfp8" stored_as="bfp8"/>
  <format name="bfp4" stored_as="bfp4"/>
  <format name="fp16" stored_as="bf16"/>
  <format name="fp8e4m3" stored_as="bf16"/>
  <format name="fp8e5m2" stored_as="bf16"/>
  <format name="fp64" stored_as="fp32"/>
  <format name="i1" stored_as="i1"/>
  <format name="i8" stored_as="i8"/>
  <format name="i16" stored_as="i16"/>
  <format name="i32" stored_as="i32"/>
  <format name="i64" stored_as="i64"/>
</hardware>
