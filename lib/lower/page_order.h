// The order of the pages of a tensor that lies in banks near its cores.
#ifndef TL_LOWER_PAGE_ORDER_H
#define TL_LOWER_PAGE_ORDER_H

#include "ir/builder.h"
#include "mapping/schedule.h"

// Gives a df.storage its `page_sides` and `page_places`, if the plan asks for them.
void tl_describe_page_order(const tl_builder *b, const tl_schedule *schedule, int storage,
                            MlirOperation op);

#endif
