# A made-up chip, in the form of Tenstorrent's SoC descriptors.
arch_name: WORMHOLE_B0
grid: {x_size: 6, y_size: 5}

functional_workers:
  [1-0, 2-0, 4-0, 5-0,
   1-1, 2-1, 4-1, 5-1,
   1-2, 2-2, 4-2, 5-2,
   1-3, 2-3, 4-3, 5-3,
   1-4, 2-4, 4-4, 5-4]
harvested_workers: [1-2, 2-2, 4-2, 5-2]
worker_l1_size: 1048576

dram:
  - [0-0, 0-1]
  - [3-3, 3-4]
dram_bank_size: 2147483648
dram_views:
  - {channel: 0, worker_endpoint: 1}
  - {channel: 0, worker_endpoint: 0}
  - {channel: 1, worker_endpoint: [0, 1]}
  - {channel: 1, worker_endpoint: [1, 0]}
dram_view_size: 1073741824
