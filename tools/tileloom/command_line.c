// Turns the command line into an invocation, or into a usage error.
#include "cli.h"
#include "hw/quantity.h"
#include "support/suggest.h"
#include "support/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_COUNT = 100000 };

typedef TL_LIST(const char *) word_list;

static bool parse_whole(const char *text, uint64_t *number) {
  char *end;
  errno = 0;
  *number = strtoull(text, &end, 10);
  return isdigit((unsigned char)*text) && !*end && !errno;
}

static bool parse_real(const char *text, double *number) {
  char *end;
  *number = strtod(text, &end);
  return end != text && !*end && isfinite(*number);
}

static bool check_choice(tl_job *job, const flag *flag, const char **value) {
  word_list choices = {0};
  char *rest = tl_format(job->arena, "%s", flag->placeholder);
  do
    TL_APPEND(job->arena, choices, strsep(&rest, "|"));
  while (rest);
  int found = tl_find_name(choices.items, choices.count, *value);
  if (found < 0)
    return TL_FAIL_USAGE(job, "--%s cannot be '%s'; use %s", flag->name, *value,
                         tl_join_names(job->arena, choices.items, choices.count));
  *value = choices.items[found];
  return true;
}

// Leaves the value in the form that the passes take.
static bool check_value(tl_job *job, const flag *flag, const char **value) {
  uint64_t whole;
  double real;
  const char *wanted = NULL;
  switch (flag->kind) {
  case FLAG_SWITCH:
  case FLAG_TEXT: break;
  case FLAG_CHOICE: return check_choice(job, flag, value);
  case FLAG_COUNT:
    if (!parse_whole(*value, &whole) || whole < 1 || whole > LARGEST_COUNT)
      wanted = tl_format(job->arena, "a whole number from 1 to %d", LARGEST_COUNT);
    break;
  case FLAG_SEED: wanted = parse_whole(*value, &whole) ? NULL : "a whole number, such as 7"; break;
  case FLAG_SIZE:
    if (tl_parse_quantity(*value, TL_UNIT_BYTES, 1, &real) && !signbit(real) && real <= 0x1p53 &&
        real == floor(real))
      *value = tl_format(job->arena, "%.0f", real);
    else
      wanted = "a size, such as 65536 or 64KiB";
    break;
  case FLAG_NONNEGATIVE:
    wanted = parse_real(*value, &real) && real >= 0 ? NULL : "a number that is not negative";
    break;
  case FLAG_POSITIVE:
    wanted =
        parse_real(*value, &real) && real > 0 && real <= 1e6 ? NULL : "a number above 0, up to 1e6";
    break;
  }
  return !wanted || TL_FAIL_USAGE(job, "--%s takes %s, not '%s'", flag->name, wanted, *value);
}

// Commands may each have a flag of one name. Without a command, any will do.
static const flag *find_flag(tl_arena *arena, const command *command, const char *word) {
  for (const flag *flag = all_flags(arena); flag->name; flag++)
    if ((!command || flag->group & command->groups) &&
        (word[1] == '-' ? !strcmp(word + 2, flag->name) : word[1] == flag->letter && !word[2]))
      return flag;
  return NULL;
}

static bool reject_flag(const invocation *invocation, const char *word) {
  tl_job *job = invocation->job;
  const command *command = invocation->command;
  word_list names = {0};
  for (const flag *flag = all_flags(job->arena); flag->name; flag++)
    if (!command || flag->group & command->groups)
      TL_APPEND(job->arena, names, flag->name);
  const char *nearest = tl_nearest_name(names.items, names.count, word + strspn(word, "-"));
  const char *advice = nearest ? tl_format(job->arena, "did you mean --%s?", nearest)
                               : tl_format(job->arena, "see `tileloom %s --help`",
                                           command ? command->name : "COMMAND");
  if (command && find_flag(job->arena, NULL, word))
    return TL_FAIL_USAGE(job, "`%s` does not take %s; %s", command->name, word, advice);
  return TL_FAIL_USAGE(job, "unknown flag %s; %s", word, advice);
}

// Takes `--flag`, `--flag=value` or `--flag value`, and moves `*at` to its last word.
static bool take_flag(invocation *invocation, char ***at) {
  tl_job *job = invocation->job;
  const char *text = **at, *equals = strchr(text, '=');
  const char *word = equals ? tl_copy_string(job->arena, text, equals - text) : text;
  const flag *flag = word[1] ? find_flag(job->arena, invocation->command, word) : NULL;
  if (!flag)
    return reject_flag(invocation, word);
  if (!invocation->command && flag->group != FOR_ALL)
    return TL_FAIL_USAGE(job, "the command comes before %s; see `tileloom --help`", word);
  const char *value = equals ? equals + 1 : "", *next = (*at)[1];
  if (flag->kind == FLAG_SWITCH && equals)
    return TL_FAIL_USAGE(job, "%s takes no value", word);
  if (flag->kind != FLAG_SWITCH && !equals && next && strncmp(next, "--", 2) != 0)
    value = *++*at;
  if (flag->kind != FLAG_SWITCH && !*value)
    return TL_FAIL_USAGE(job, "%s needs a value: %s %s", word, word, flag->placeholder);
  if (!check_value(job, flag, &value))
    return false;
  TL_APPEND(job->arena, invocation->options, (tl_option){flag->name, value});
  return true;
}

// `words` grows until it is a command's name.
static bool take_command_word(invocation *invocation, const char *word, const char **words) {
  tl_arena *arena = invocation->job->arena;
  if (!*words && !strcmp(word, "help")) {
    TL_APPEND(arena, invocation->options, (tl_option){"help", ""});
    return true;
  }
  *words = *words ? tl_format(arena, "%s %s", *words, word) : word;
  word_list names = {0};
  size_t length = strlen(*words);
  bool is_prefix = false;
  for (const command *command = all_commands(arena); command->name; command++) {
    TL_APPEND(arena, names, command->name);
    if (!strcmp(command->name, *words))
      invocation->command = command;
    is_prefix |= !strncmp(command->name, *words, length) && command->name[length] == ' ';
  }
  if (invocation->command || is_prefix)
    return true;
  return TL_FAIL_USAGE(invocation->job, "unknown command '%s'; %s", *words,
                       tl_suggest(arena, names.items, names.count, *words));
}

// As `tune status` is to `tune`; or NULL.
static const command *find_subcommand(const invocation *invocation, const char *word) {
  tl_arena *arena = invocation->job->arena;
  const char *name = tl_format(arena, "%s %s", invocation->command->name, word);
  for (const command *command = all_commands(arena); command->name; command++)
    if (!strcmp(command->name, name))
      return command;
  return NULL;
}

static bool take_operand(invocation *invocation, const char *word) {
  const command *command = invocation->command;
  const struct command *longer = find_subcommand(invocation, word);
  if (longer && !invocation->operand && !invocation->options.count) {
    invocation->command = longer;
    return true;
  }
  if (command->operand && strstr(command->operand, "...")) {
    TL_APPEND(invocation->job->arena, invocation->options, (tl_option){"operand", word});
    invocation->operand = invocation->operand ? invocation->operand : word;
    return true;
  }
  if (!command->operand || invocation->operand)
    return TL_FAIL_USAGE(invocation->job, "unexpected '%s': `%s` takes %s%s", word, command->name,
                         command->operand ? "one " : "no operand",
                         command->operand ? command->operand : "");
  invocation->operand = word;
  return true;
}

static bool check_combination(const invocation *invocation) {
  static const char *const needs_data[] = {"check", "outputs"};
  for (int i = 0; i < TL_LENGTH(needs_data); i++)
    if (has_flag(invocation, "timing-only") && has_flag(invocation, needs_data[i]))
      return TL_FAIL_USAGE(invocation->job,
                           "--timing-only computes no data for --%s; leave one of them out",
                           needs_data[i]);
  if (has_flag(invocation, "one-chip") &&
      (!has_flag(invocation, "timing-only") || has_flag(invocation, "measure-top")))
    return TL_FAIL_USAGE(invocation->job, "--one-chip needs --timing-only, without --measure-top");
  if (invocation->command->groups & FOR_RUN && has_flag(invocation, "tolerance") &&
      !has_flag(invocation, "check"))
    TL_WARN(invocation->job, TL_NOWHERE, "--tolerance does nothing without --check");
  return true;
}

static const char *commands_starting(tl_arena *arena, const char *words) {
  word_list names = {0};
  for (const command *command = all_commands(arena); command->name; command++)
    if (!strncmp(command->name, words, strlen(words)))
      TL_APPEND(arena, names, command->name);
  return tl_join_names(arena, names.items, names.count);
}

static bool check_complete(const invocation *invocation, const char *words) {
  tl_job *job = invocation->job;
  const command *command = invocation->command;
  if (!command)
    return TL_FAIL_USAGE(job, "a command is needed: %s; see `tileloom --help`",
                         commands_starting(job->arena, words ? words : ""));
  bool is_optional = command->operand && *command->operand == '[';
  const char *missing =
      is_optional || (invocation->operand && *invocation->operand) ? NULL : command->operand;
  for (const char *const *name = command->required; *name && !missing; name++)
    if (!has_flag(invocation, *name))
      missing = tl_format(job->arena, "--%s", *name);
  if (missing)
    return TL_FAIL_USAGE(job, "%s is missing; usage: tileloom %s", missing,
                         synopsis(job->arena, command));
  return check_combination(invocation);
}

bool parse_command_line(int argc, char **argv, invocation *invocation) {
  const char *words = NULL;
  bool only_operands = false;
  for (char **at = argv + 1; at < argv + argc; at++) {
    bool is_flag = !only_operands && (*at)[0] == '-' && (*at)[1];
    if (is_flag && !strcmp(*at, "--"))
      only_operands = true;
    else if (!(is_flag               ? take_flag(invocation, &at)
               : invocation->command ? take_operand(invocation, *at)
                                     : take_command_word(invocation, *at, &words)))
      return false;
  }
  return has_flag(invocation, "help") || has_flag(invocation, "version") ||
         check_complete(invocation, words);
}

double flag_number(const invocation *invocation, const char *name, double fallback) {
  const char *value = tl_option_value(&invocation->options, name);
  return value ? strtod(value, NULL) : fallback;
}
