// Text as editors and shells save it.
#ifndef TL_SUPPORT_ENCODING_H
#define TL_SUPPORT_ENCODING_H

#include "support/job.h"

// Gives a copy in UTF-8 that ends in a NUL, has no byte-order mark and ends its lines with "\n".
// UTF-16 is known by its mark. Data that holds a NUL is refused.
bool tl_decode_text(tl_job *job, const char *path, const char *data, size_t size_bytes,
                    const char **text);

// The line and column of `position` within `text`.
tl_location tl_locate_in_text(const char *path, const char *text, const char *position);

#endif
