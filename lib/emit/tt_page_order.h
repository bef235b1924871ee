// Finds a tile in a tensor whose pages are not in the usual order. tileloom_layout.h has the rule.
#ifndef TL_EMIT_TT_PAGE_ORDER_H
#define TL_EMIT_TT_PAGE_ORDER_H

#include "emit/tt.h"

// Each does nothing to a storage in the usual order. `name` is the storage's in the kernel.
bool tl_tt_declare_page_order(tl_tt_thread *thread, tl_code *code, const tl_storage_info *storage,
                              const char *name);
tl_c_expression tl_tt_place_of_page(tl_tt_thread *thread, const tl_storage_info *storage,
                                    const char *name, tl_c_expression page);

#endif
