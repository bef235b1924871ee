// Options as callers give them: "key=value", or "key" for a switch.
#include "api/call.h"
#include "hw/quantity.h"

#include <string.h>

static bool is_switch(const char *key) {
  return !strncmp(key, "no-", strlen("no-")) || tl_is_listed("approximate timing-only", key);
}

static bool read_option(tl_job *job, const char *text, const char *known, tl_option *option) {
  size_t length = strcspn(text, "=");
  const char *key = tl_copy_string(job->arena, text, length);
  *option = (tl_option){key, tl_format(job->arena, "%s", text + length + (text[length] == '='))};
  double bytes;
  if (!*key || !tl_is_listed(known, key))
    return tl_fail_unknown_option(job, key, known);
  if (is_switch(key))
    return !text[length] ||
           TL_FAIL_USAGE(job, "the option '%s' takes no value; give it, or leave it out", key);
  if (!strcmp(key, "reserve") && tl_parse_quantity(option->value, TL_UNIT_BYTES, 1, &bytes))
    option->value = tl_format(job->arena, "%.0f", bytes);
  return *option->value ||
         TL_FAIL_USAGE(job, "the option '%s' needs a value, as in %s=VALUE", key, key);
}

bool tl_read_options(tl_job *job, const char *const *list, const char *known, tl_options *options) {
  *options = (tl_options){0};
  for (; list && *list; list++) {
    tl_option *option = TL_APPEND(job->arena, *options, (tl_option){0});
    if (!read_option(job, *list, known, option))
      return false;
  }
  return true;
}
