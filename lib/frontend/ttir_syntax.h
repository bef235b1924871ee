// Rewriting the operations that Triton prints in its own syntax into MLIR's generic form.
#ifndef TL_FRONTEND_TTIR_SYNTAX_H
#define TL_FRONTEND_TTIR_SYNTAX_H

#include "frontend/source_lexer.h"
#include "support/text.h"

// Rewrites a whole text. Each operation stays on the line where it started.
bool tl_ttir_rewrite(tl_job *job, const char *path, const char *text, const char **generic);

// Reads the operation whose name is the current token, up to its location, and prints it.
bool tl_ttir_rewrite_operation(tl_lexer *lexer, tl_text *out);
bool tl_ttir_read_type(tl_lexer *lexer, const char **type);

#endif
