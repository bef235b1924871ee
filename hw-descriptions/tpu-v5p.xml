<?xml version="1.0" encoding="UTF-8"?>
<!--
  One Google TPU v5p chip. What is not given here is tpu-v5e's, and an estimate on this chip.
    [jax]    jax-ml/jax, jax/_src/tpu_info.py, whose figures are for one TensorCore
    [book]   jax-ml/scaling-book, tpus.md
    [cloud]  Google Cloud's specification table
    [tokamax] openxla/tokamax, its autotuning results for attention

  clock: estimate, from 229.5 TFLOP/s a core on four 128x128 MXUs [jax].
-->
<hardware version="1" name="tpu-v5p" extends="tpu-v5e" architecture="v5p" clock="1.75 GHz">
  <!-- TensorCores, VMEM and SMEM: [jax]. -->
  <dimension name="core" cores="2"/>
  <local_memory size="64 MiB" scalar_size="1 MiB"/>

  <!-- Size: [jax], for both cores. Bandwidth: [cloud]; [jax] has 2460 GB/s. -->
  <offchip_memory bank_size="103 GB" bank_bandwidth="2765 GB/s"/>

  <!-- Four SparseCores of 16 vector subcores [jax], half of them for each core.
       The times are estimates, not measured: a subcore starts a copy as fast as a TensorCore does,
       and the latency is that of reading the indices from HBM, and of a signal each way. -->
  <mover name="sparsecore" network="bus" workers="32" issue="20 cycles" latency="1 us"/>

  <!-- Fitted to [tokamax]. -->
  <matrix_unit exposed="0.003295"/>

  <!-- Shapes and pod: [cloud]. Links: [book]. -->
  <slices shapes="2x2x1 2x2x2 2x2x4 2x4x4" wrap_side="0" cube_side="4" pod="8960"
          link_bandwidth="90 GB/s"/>
</hardware>
