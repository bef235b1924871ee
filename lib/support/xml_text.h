// Names that may be any bytes, within XML.
#ifndef TL_SUPPORT_XML_TEXT_H
#define TL_SUPPORT_XML_TEXT_H

#include "support/arena.h"

// Fit for an element's content, and for an attribute in double quotes. What XML cannot hold becomes
// a question mark.
const char *tl_xml_text(tl_arena *arena, const char *text);

#endif
