<?xml version="1.0" encoding="UTF-8"?>
<!--
  One Google TPU v4 chip. What is not given here is tpu-v5e's, and an estimate on this chip.
    [jax]    jax-ml/jax, jax/_src/tpu_info.py, whose figures are for one TensorCore
    [book]   jax-ml/scaling-book, tpus.md
    [xla]    openxla/xla, docs/sparsecore.md

  clock: estimate, from 137.5 TFLOP/s a core on four 128x128 MXUs [jax].
-->
<hardware version="1" name="tpu-v4" extends="tpu-v5e" architecture="v4" clock="1.049 GHz">
  <!-- TensorCores, VMEM and SMEM: [jax]. -->
  <dimension name="core" cores="2"/>
  <local_memory size="16 MiB" scalar_size="1 MiB"/>

  <!-- [jax], for both cores. The CMEM between HBM and VMEM is left out. -->
  <offchip_memory bank_size="34.4 GB" bank_bandwidth="1230 GB/s"/>

  <!-- Four SparseCores of 16 tiles [xla], half of them for each core. Pallas does not reach them on
       this chip [jax]. The times are tpu-v5p's estimates. -->
  <mover name="sparsecore" network="bus" workers="32" issue="20 cycles" latency="1 us"/>

  <!-- Cubes, pod and links: [book]. The smaller shapes are taken to be tpu-v5p's. -->
  <slices shapes="2x2x1 2x2x2 2x2x4 2x4x4" wrap_side="0" cube_side="4" pod="4096"
          link_bandwidth="45 GB/s"/>
</hardware>
