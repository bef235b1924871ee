<?xml version="1.0" encoding="UTF-8"?>
<!--
  One Google TPU v6e chip. What is not given here is tpu-v5e's, and an estimate on this chip.
    [jax]    jax-ml/jax, jax/_src/tpu_info.py, whose figures are for one TensorCore
    [book]   jax-ml/scaling-book, tpus.md
    [cloud]  Google Cloud's specification table
    [tokamax] openxla/tokamax, its autotuning results for attention
    [tpuasm] ayaka14732/tpuasm, an unofficial reference to the instruction set

  clock: estimate. Only clock over product is known, from the 918 TFLOP/s of [cloud]; the MXUs'
  shape alone would need an unlikely 3.5 GHz.
-->
<hardware version="1" name="tpu-v6e" extends="tpu-v5e" architecture="v6e" clock="1.75 GHz">
  <!-- TensorCores, VMEM and SMEM: [jax]. -->
  <dimension name="core" cores="1"/>
  <local_memory size="128 MiB" scalar_size="1 MiB"/>

  <!-- [jax]. -->
  <offchip_memory bank_size="34.4 GB" bank_bandwidth="1640 GB/s"/>

  <!-- Two SparseCores of 16 vector subcores [jax].
       The times are estimates, not measured: a subcore starts a copy as fast as a TensorCore does,
       and the latency is that of reading the indices from HBM, and of a signal each way. -->
  <mover name="sparsecore" network="bus" workers="32" issue="20 cycles" latency="1 us"/>

  <!-- Two 256x256 MXUs [jax]; product follows from the peak. fill and weight_load are estimates:
       the array's two sides, and the time that 256 rows take to stream. exposed is fitted to [tokamax].
       No vendor's document gives the stores a cycle. Two were first chosen by hand, since with one
       our attention could not reach [tokamax]'s times, so agreeing with those proves little. The
       only other support is [tpuasm], whose bundle has two slots that can store. -->
  <matrix_unit array_tiles="2" product="8 cycles" fill="512 cycles" weight_load="16 cycles"
               pack_bandwidth="8192 B/cycle" exposed="0.003465"/>

  <!-- [book]. -->
  <slices link_bandwidth="90 GB/s"/>
</hardware>
