// Every family's commands and flags, and the help that is made from them.
#include "cli.h"

enum { HELP_COLUMN = 24 };

static const family *const families[] = {&program_family, &hardware_family, &tuning_family};

static const flag general_flags[] = {
    {"json", FOR_ALL, FLAG_SWITCH, NULL, "print one JSON object"},
    {"help", FOR_ALL, FLAG_SWITCH, NULL, "print this", 'h'},
    {"version", FOR_ALL, FLAG_SWITCH, NULL, "print the version"},
};

const command *all_commands(tl_arena *arena) {
  TL_LIST(command) all = {0};
  for (int i = 0; i < TL_LENGTH(families); i++)
    for (const command *command = families[i]->commands; command->name; command++)
      TL_APPEND(arena, all, *command);
  TL_APPEND(arena, all, (command){NULL});
  return all.items;
}

const flag *all_flags(tl_arena *arena) {
  TL_LIST(flag) all = {0};
  for (int i = 0; i < TL_LENGTH(families); i++)
    for (const flag *flag = families[i]->flags; flag->name; flag++)
      TL_APPEND(arena, all, *flag);
  for (int i = 0; i < TL_LENGTH(general_flags); i++)
    TL_APPEND(arena, all, general_flags[i]);
  TL_APPEND(arena, all, (flag){NULL});
  return all.items;
}

const char *synopsis(tl_arena *arena, const command *command) {
  return tl_format(arena, "%s%s%s%s%s", command->name, command->operand ? " " : "",
                   command->operand ? command->operand : "", *command->usage ? " " : "",
                   command->usage);
}

static void print_flag(tl_arena *arena, const flag *flag) {
  int width =
      printf("  %s--%s%s%s", flag->letter ? tl_format(arena, "-%c, ", flag->letter) : "",
             flag->name, flag->placeholder ? " " : "", flag->placeholder ? flag->placeholder : "");
  if (width >= HELP_COLUMN - 1) {
    putchar('\n');
    width = 0;
  }
  printf("%*s%s\n", HELP_COLUMN - width, "", flag->help);
}

static void print_overview(tl_arena *arena) {
  puts("TileLoom plans tile programs onto spatial accelerators, and emits their kernels in C.\n\n"
       "usage: tileloom COMMAND [flags]\n");
  for (const command *command = all_commands(arena); command->name; command++)
    printf("  %-42s %s\n", synopsis(arena, command), command->summary);
  puts("\nPROGRAM is Triton IR (.ttir), or MLIR: tile loops, StableHLO, TOSA or linalg. HW is a\n"
       "shipped name or an XML file. A launch is --launch FILE, or --grid 32,32 --arg M=4096\n"
       "--arg a=fp16:4096x4096 and so on.\n"
       "`tileloom COMMAND --help` lists a command's flags.\n\n"
       "Exit status: 0; 1 for input that is wrong or cannot be planned; 2 for usage; 3 when a run\n"
       "fails.");
}

void print_help(tl_arena *arena, const command *command) {
  if (!command) {
    print_overview(arena);
    return;
  }
  printf("tileloom %s: %s\n\nusage: tileloom %s\n\n", command->name, command->summary,
         synopsis(arena, command));
  for (const flag *flag = all_flags(arena); flag->name; flag++)
    if (flag->group & command->groups)
      print_flag(arena, flag);
}
