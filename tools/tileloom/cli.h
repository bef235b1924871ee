// The command line, and the commands.
#ifndef TL_TOOLS_CLI_H
#define TL_TOOLS_CLI_H

#include "driver/options.h"

#include <jansson.h>

// What the user asked for. Every flag is an option under its own name, with a checked value.
typedef struct invocation {
  tl_job *job;
  const struct command *command; // NULL if only help or the version is wanted
  const char *operand;           // the first; where several may come, each is an option "operand"
  tl_options options;
} invocation;

// Groups of flags.
enum {
  FOR_ALL = 1 << 0,
  FOR_PROGRAMS = 1 << 1,
  FOR_HARDWARE = 1 << 2,
  FOR_PLANNING = 1 << 3,
  FOR_PLAN = 1 << 4,
  FOR_COMPILE = 1 << 5,
  FOR_RUN = 1 << 6,
  FOR_TARGET = 1 << 7,
  COMPILING = FOR_ALL | FOR_PROGRAMS | FOR_TARGET | FOR_HARDWARE | FOR_PLANNING,
  // Each family numbers its own groups from here.
  FIRST_HARDWARE_GROUP = 1 << 10,
  FIRST_TUNING_GROUP = 1 << 18
};

typedef struct command {
  const char *name;    // one word, or two
  const char *operand; // as the usage names it, in brackets if optional; NULL if there is none
  const char *usage, *summary;
  int groups;
  const char *required[4]; // flags
  bool (*run)(const invocation *);
} command;

typedef enum {
  FLAG_SWITCH,
  FLAG_TEXT,
  FLAG_CHOICE, // among the words of the placeholder
  FLAG_COUNT,
  FLAG_SEED,
  FLAG_SIZE,
  FLAG_NONNEGATIVE,
  FLAG_POSITIVE
} flag_kind;

typedef struct {
  const char *name;
  int group;
  flag_kind kind;
  const char *placeholder, *help;
  char letter; // of its short form
} flag;

// Related commands, and the flags that they bring. Every list is ended by a NULL name.
typedef struct {
  const command *commands;
  const flag *flags;
} family;

extern const family program_family, hardware_family, tuning_family;

const command *all_commands(tl_arena *arena);
const flag *all_flags(tl_arena *arena);

bool parse_command_line(int argc, char **argv, invocation *invocation);
const char *synopsis(tl_arena *arena, const command *command);
// For one command, or for the tool if that is NULL.
void print_help(tl_arena *arena, const command *command);

static inline bool has_flag(const invocation *invocation, const char *name) {
  return tl_option_value(&invocation->options, name) != NULL;
}
double flag_number(const invocation *invocation, const char *name, double fallback);

// Nothing is replaced until all of the text has been written, and an input never is.
bool write_flagged_file(const invocation *invocation, const char *flag, const char *text);

// Prints the object on standard output, and frees it.
void print_json(json_t *object);

#endif
