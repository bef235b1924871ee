#include "support/xml_text.h"

#include "support/json.h"
#include "support/text.h"

#include <string.h>

const char *tl_xml_text(tl_arena *arena, const char *text) {
  tl_text plain = {arena};
  for (const char *at = tl_as_utf8(arena, text); *at; at++)
    if (strchr("<>&\"\t\n\r", *at))
      tl_text_print(&plain, "&#%d;", *at);
    else
      tl_text_append(&plain, (unsigned char)*at < ' ' ? "?" : at, 1);
  return tl_text_string(&plain);
}
