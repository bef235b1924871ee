#include "driver/options.h"

#include "support/suggest.h"

#include <string.h>

bool tl_is_listed(const char *words, const char *word) {
  while (*words) {
    size_t length = strcspn(words, " ");
    if (length == strlen(word) && !strncmp(words, word, length))
      return true;
    words += length + (words[length] == ' ');
  }
  return false;
}

bool tl_fail_unknown_option(tl_job *job, const char *key, const char *known) {
  TL_LIST(const char *) names = {0};
  for (char *rest = tl_format(job->arena, "%s", known), *name; (name = strsep(&rest, " "));) {
    bool is_new = *name;
    TL_EACH (earlier, names)
      is_new &= strcmp(*earlier, name) != 0;
    if (is_new)
      TL_APPEND(job->arena, names, name);
  }
  return TL_FAIL_USAGE(job, "unknown option '%s'; %s", key,
                       names.count ? tl_suggest(job->arena, names.items, names.count, key)
                                   : "there are none here");
}

bool tl_options_parse(tl_job *job, const char *text, const char *known, tl_options *options) {
  for (text += strspn(text, " "); *text; text += strspn(text, " ")) {
    size_t length = strcspn(text, " =");
    tl_option option = {tl_copy_string(job->arena, text, length), ""};
    if (!tl_is_listed(known, option.key))
      return tl_fail_unknown_option(job, option.key, known);
    text += length;
    if (*text == '=') {
      text++;
      bool quoted = *text == '\'' || *text == '"';
      const char *end = quoted ? strchr(text + 1, *text) : text + strcspn(text, " ");
      if (!end)
        return TL_FAIL_USAGE(job, "the value of '%s' lacks its closing quote", option.key);
      option.value = tl_copy_string(job->arena, text + quoted, end - text - quoted);
      text = end + quoted;
    }
    TL_APPEND(job->arena, *options, option);
  }
  return true;
}

const char *tl_option_value(const tl_options *options, const char *key) {
  const char *value = NULL;
  TL_EACH (option, *options)
    if (!strcmp(option->key, key))
      value = option->value;
  return value;
}

int tl_option_values(tl_arena *arena, const tl_options *options, const char *key,
                     const char ***values) {
  *values = TL_NEW_ARRAY(arena, const char *, options->count);
  int count = 0;
  TL_EACH (option, *options)
    if (!strcmp(option->key, key))
      (*values)[count++] = option->value;
  return count;
}
