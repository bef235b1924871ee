// What the files that decode StableHLO share.
#ifndef TL_FRONTEND_STABLEHLO_DECODER_H
#define TL_FRONTEND_STABLEHLO_DECODER_H

#include "frontend/stablehlo/operation.h"

// An attribute of the operation, or a field of one of its structured attributes, as a flat list.
// One that is absent is empty. False if it is no list of moderate integers.
bool tl_hlo_read_list(tl_arena *arena, MlirOperation op, const char *name, tl_hlo_list *list);
// The same with exactly `count` items; if it is absent, each is `fallback`.
bool tl_hlo_read_sized(tl_arena *arena, MlirOperation op, const char *name, int count,
                       int64_t fallback, tl_hlo_list *list);
// A string, or the text of an attribute of an unknown dialect; "" if it is neither.
const char *tl_hlo_read_text(tl_arena *arena, MlirOperation op, const char *name);

void tl_hlo_append(tl_hlo_list *list, int64_t item);
bool tl_hlo_same_list(const tl_hlo_list *a, const tl_hlo_list *b);
bool tl_hlo_same_type(const tl_hlo_type *a, const tl_hlo_type *b);
// Whether the lists name distinct dimensions below the rank. `rest` gets the others.
bool tl_hlo_split_dimensions(int rank, const tl_hlo_list *a, const tl_hlo_list *b,
                             tl_hlo_list *rest);

// Each fills in the attributes of its kind, and returns whether they fit the operands and results.
typedef bool tl_hlo_decoder(tl_arena *arena, tl_hlo_op *op);
tl_hlo_decoder tl_hlo_decode_iota, tl_hlo_decode_broadcast, tl_hlo_decode_reshape,
    tl_hlo_decode_slice, tl_hlo_decode_dynamic_slice, tl_hlo_decode_update_slice,
    tl_hlo_decode_concatenate, tl_hlo_decode_pad, tl_hlo_decode_gather, tl_hlo_decode_scatter,
    tl_hlo_decode_dot, tl_hlo_decode_convolution, tl_hlo_decode_reduce, tl_hlo_decode_reduce_window,
    tl_hlo_decode_sort, tl_hlo_decode_top_k, tl_hlo_decode_batch_norm;

// Whether a region is one block from those types to those.
bool tl_hlo_region_fits(MlirOperation op, int region, const tl_hlo_type *arguments,
                        int argument_count, const tl_hlo_type *results, int result_count);

#endif
