#include "support/function.h"

#include "support/text.h"

#define NAME(identifier, name, arity) name,
#define ARITY(identifier, name, arity) arity,
static const char *const names[] = {TL_FUNCTIONS(NAME)};
static const int arities[] = {TL_FUNCTIONS(ARITY)};

const char *tl_function_name(tl_function function) {
  return names[function];
}

int tl_function_arity(tl_function function) {
  return arities[function];
}

bool tl_function_parse(const char *name, tl_function *function) {
  int found = tl_find_name(names, TL_FUNCTION_COUNT, name);
  if (found >= 0)
    *function = found;
  return found >= 0;
}
