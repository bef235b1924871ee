<?xml version="1.0" encoding="UTF-8"?>
<!--
  One Google TPU 7x chip. What is not given here is tpu-v5e's, and an estimate on this chip.
    [jax]    jax-ml/jax, jax/_src/tpu_info.py, whose figures are for one TensorCore
    [cloud]  Google Cloud's specification table
    [tokamax] openxla/tokamax, its autotuning results for attention

  clock: estimate. Only clock over product is known, from the 2307 TFLOP/s a chip of [cloud]; the
  MXUs' shape alone would need an unlikely 4.4 GHz.
-->
<hardware version="1" name="tpu-7x" extends="tpu-v5e" architecture="7x" clock="2.2 GHz">
  <!-- TensorCores, VMEM and SMEM: [jax]. -->
  <dimension name="core" cores="2"/>
  <local_memory size="64 MiB" scalar_size="1 MiB"/>

  <!-- [jax], for both cores. JAX gives each core its own half; here they share it all.
       latency: fitted to [tokamax]. -->
  <offchip_memory bank_size="206 GB" bank_bandwidth="7400 GB/s" latency="928.6 ns"/>

  <!-- Each core has two SparseCores of 16 vector subcores [jax].
       The times are estimates, not measured: a subcore starts a copy as fast as a TensorCore does,
       and the latency is that of reading the indices from HBM, and of a signal each way. -->
  <mover name="sparsecore" network="bus" workers="32" issue="20 cycles" latency="1 us"/>

  <!-- Two 256x256 MXUs [jax]; product follows from the peak. fill and weight_load are estimates:
       the array's two sides, and the time that 256 rows take to stream. exposed is fitted to [tokamax].
       No source gives the stores a cycle. Two were chosen by hand, as on tpu-v6e, since with one our
       attention could not reach [tokamax]'s times, so agreeing with those proves little. -->
  <matrix_unit array_tiles="2" product="8 cycles" fill="512 cycles" weight_load="16 cycles"
               pack_bandwidth="8192 B/cycle" exposed="0.01346"/>

  <!-- Pod: [cloud], which gives the links the rate of tpu-v5p's. Its shapes are taken too. -->
  <slices shapes="2x2x1 2x2x2 2x2x4 2x4x4" wrap_side="0" cube_side="4" pod="9216"
          link_bandwidth="90 GB/s"/>
</hardware>
