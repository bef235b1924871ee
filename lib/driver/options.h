// The options of the passes, as the command line and `--df-pass="key=value ..."` both give them.
#ifndef TL_DRIVER_OPTIONS_H
#define TL_DRIVER_OPTIONS_H

#include "support/job.h"

typedef struct {
  const char *key, *value;
} tl_option;

typedef TL_LIST(tl_option) tl_options;

// Parses `key=value key='a b' flag`. `known` is the keys allowed, separated by spaces.
bool tl_options_parse(tl_job *job, const char *text, const char *known, tl_options *options);
// The last value given for the key ("" for a flag), or NULL.
const char *tl_option_value(const tl_options *options, const char *key);
// Every value given for the key, in order; returns how many.
int tl_option_values(tl_arena *arena, const tl_options *options, const char *key,
                     const char ***values);
// Whether `word` is one of the space-separated `words`.
bool tl_is_listed(const char *words, const char *word);
// Reports a key that is not among those `known`, with the nearest that is. Returns false.
bool tl_fail_unknown_option(tl_job *job, const char *key, const char *known);

#endif
