// RUN: tileloom-opt %s --df-load-hardware=hw=wormhole-n150 --mlir-print-local-scope | FileCheck %s

// CHECK:      df.system @"wormhole-n150" attributes {architecture = "wormhole_b0"
// CHECK-NEXT:   df.spatial_dim @x {nodes = 10 : i64, positions = array<i64: 1, 2, 3, 4, 6, 7, 8, 9>}
// CHECK-NEXT:   df.spatial_dim @y {nodes = 12 : i64, positions = array<i64: 1, 2, 3, 4, 5, 7, 8, 9>}
// CHECK-NEXT:   df.interconnects @noc0
// CHECK-SAME:     -> ((d0 + 1) mod 10, d1)>, affine_map<(d0, d1) -> (d0, (d1 + 1) mod 12)>]
// CHECK-NEXT:   df.interconnects @noc1
// CHECK-SAME:     -> (d0, (d1 - 1) mod 12)>, affine_map<(d0, d1) -> ((d0 - 1) mod 10, d1)>]
// CHECK-NEXT:   df.memory @offchip_memory {bank_bytes = 1073741824
// CHECK-NEXT:   df.mux @offchip_memory {positions = array<i64: 0, 11, 0, 1,
// CHECK-NEXT:   df.memory @local_memory {{.*}} size_bytes = 1499136
// CHECK-NEXT:   df.core @core attributes {memory = @local_memory}
// CHECK-NEXT:     df.mover @reader {{.*}} network = @noc0
// CHECK-NEXT:     df.mover @writer {{.*}} network = @noc1
// CHECK-NEXT:     df.mat {
// CHECK-NEXT:     df.vec attributes
// CHECK-NEXT:       df.vec_function @exp
// CHECK:          df.scalar {
// CHECK:        df.number_format @fp16 {stored_as = "bf16"}

// The printed system reads back unchanged.
// RUN: tileloom-opt %s --df-load-hardware=hw=blackhole-p150 -o %t.first
// RUN: tileloom-opt %t.first --df-load-hardware -o %t.second
// RUN: diff %t.first %t.second

// A second description takes the first's place.
// RUN: tileloom-opt %t.first --mlir-print-local-scope \
// RUN:   --df-load-hardware="hw=%S/Inputs/ring.xml set=noc1.multicast=false" \
// RUN:   | FileCheck %s --check-prefix=RING --implicit-check-not=blackhole \
// RUN:       --implicit-check-not="@exp {"

// RING:      df.system @ring
// RING-NEXT:   df.spatial_dim @x {nodes = 8
// RING-NEXT:   df.interconnects @noc0 {{.*}} -> ((d0 + 1) mod 8)>], multicast = true
// RING-NEXT:   df.interconnects @noc1 {{.*}} -> ((d0 - 1) mod 8)>], multicast = false
// RING:        df.mux @offchip_memory {positions = array<i64: 0, 7>}

// RUN: not tileloom-opt %s --df-load-hardware 2>&1 | FileCheck %s --check-prefix=NONE
// NONE: error: no hardware is named
module {}
