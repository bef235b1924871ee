<?xml version="1.0" encoding="UTF-8"?>
<!--
  One Google TPU v5e chip. docs/hardware.md explains the fields. Sources:
    [jax]    jax-ml/jax, jax/_src/tpu_info.py
    [book]   jax-ml/scaling-book, tpus.md
    [cloud]  Google Cloud's TPU documentation
    [pallas] jax-ml/jax, docs/pallas/tpu/matmul.ipynb, timed on a v5e
  "Estimate" marks a number that no source states, and says what it rests on.
  "Fitted" marks one from `tileloom calibrate`; see docs/accuracy.md.

  clock: [book]. launch: estimate, not measured; it leaves out the host's dispatch.
-->
<hardware version="1" name="tpu-v5e" target="tpu" architecture="v5e" single_threaded="true"
          clock="1.5 GHz" launch="1 us">

  <!-- TensorCores: [jax]. They sit on either side of the HBM, which is at node 1. -->
  <dimension name="core" cores="1" at="0 2" min_nodes="2"/>

  <!-- VMEM and SMEM: [jax]. alignment: estimate, one row of 128 32-bit lanes. No limit on buffers
       or semaphores is published, so these are set not to bind. -->
  <local_memory size="128 MiB" reserved="0" scalar_size="1 MiB" alignment="512"
                buffers="1024" semaphores="1024"/>

  <!-- HBM, as one bank. Size and bandwidth: [jax]. latency: fitted to [pallas].
       The efficiencies are estimates, not measured, and the DMA granule is taken as one row of
       lanes. -->
  <offchip_memory banks="1" at="1" bank_size="17.2 GB" bank_bandwidth="820 GB/s"
                  read_efficiency="0.9" write_efficiency="0.9" latency="358.7 ns"
                  read_alignment="512" write_alignment="512"/>

  <!-- Nothing is published of the path between HBM and VMEM. It is taken as one register a cycle,
       which never binds, with its latency counted in the HBM's. `packet` only sets how finely
       transfers share it. -->
  <network name="bus" links="core+1 core-1" wrap="false" link_bandwidth="4096 B/cycle"
           hop_latency="0 cycles" latency="0 cycles" flit="32" packet="256 KiB"/>

  <!-- Estimate, not measured: the scalar instructions that describe and start a DMA. -->
  <mover name="dma" network="bus" issue="20 cycles"/>

  <!-- Four 128x128 MXUs [jax] that each take a row a cycle give product, and the 197 TFLOP/s of
       [jax]. exposed is fitted to [pallas]. The rest are estimates from that shape, not measured:
       fill is the array's two sides; weights load a row a cycle; fp32 at full precision is six bf16
       products; a tile is 16 registers, of which three are loaded, one is stored and four are added
       each cycle, and each takes two cycles to reduce across its lanes. The accumulator tiles are a
       unit of planning, not of the chip. -->
  <matrix_unit tile_rows="128" tile_columns="128" array_tiles="1" product="32 cycles"
               fill="256 cycles" weight_load="32 cycles" fp32_passes="6" exposed="0.3628"
               narrow_registers="8" wide_registers="8" spills="true"
               elementwise="4 cycles" reduce="32 cycles"
               unpack_bandwidth="12288 B/cycle" pack_bandwidth="4096 B/cycle"/>

  <!-- Registers: [jax]. The times are estimates, not measured: a tile is 16 registers, and there
       are taken to be four ALUs and one unit for special functions, each doing one a cycle. -->
  <vector_unit sublanes="8" lanes="128" fill="4 cycles">
    <!-- One instruction. -->
    <function name="add" time="4 cycles"/>
    <function name="sub" time="4 cycles"/>
    <function name="mul" time="4 cycles"/>
    <function name="min" time="4 cycles"/>
    <function name="max" time="4 cycles"/>
    <function name="neg" time="4 cycles"/>
    <function name="abs" time="4 cycles"/>
    <function name="floor" time="4 cycles"/>
    <function name="ceil" time="4 cycles"/>
    <function name="and" time="4 cycles"/>
    <function name="or" time="4 cycles"/>
    <function name="xor" time="4 cycles"/>
    <function name="not" time="4 cycles"/>
    <function name="eq" time="4 cycles"/>
    <function name="ne" time="4 cycles"/>
    <function name="lt" time="4 cycles"/>
    <function name="le" time="4 cycles"/>
    <function name="select" time="4 cycles"/>
    <!-- One special function. -->
    <function name="exp2" time="16 cycles"/>
    <function name="log2" time="16 cycles"/>
    <function name="tanh" time="16 cycles"/>
    <!-- One, and a product. -->
    <function name="exp" time="20 cycles"/>
    <function name="log" time="20 cycles"/>
    <!-- One, and a Newton step unless approximate. -->
    <function name="recip" time="32 cycles" approximate_time="16 cycles"/>
    <function name="rsqrt" time="32 cycles" approximate_time="16 cycles"/>
    <function name="sqrt" time="36 cycles" approximate_time="20 cycles"/>
    <function name="div" time="36 cycles" approximate_time="20 cycles"/>
    <!-- A log, a product and an exp; polynomials of about 24 instructions. -->
    <function name="pow" time="36 cycles"/>
    <function name="sin" time="96 cycles"/>
    <function name="cos" time="96 cycles"/>
    <function name="erf" time="96 cycles"/>
  </vector_unit>

  <!-- Estimates, not measured. -->
  <scalar_unit operation="1 cycle" word="4 cycles" queue="4 cycles"/>

  <!-- Shapes: [cloud]. Links, each way, and that only a side as long as the pod's wraps: [book].
       hop_latency is an estimate, not measured, and stands for all of a transfer's latency. -->
  <slices shapes="2x2 2x4 4x4 4x8 8x8 8x16 16x16" wrap_side="16"
          link_bandwidth="45 GB/s" hop_latency="1 us"/>

  <!-- The MXU takes bf16 [jax], which therefore stands in for the other narrow floats. -->
  <format name="bf16" stored_as="bf16"/>
  <format name="fp32" stored_as="fp32"/>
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
