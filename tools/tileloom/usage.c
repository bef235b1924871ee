// The commands and flags, and the help that is made from them.
#include "cli.h"

enum { COMPILING = FOR_ALL | FOR_PROGRAMS | FOR_HARDWARE | FOR_PLANNING, HELP_COLUMN = 24 };

const command commands[] = {
    {"plan",
     "PROGRAM",
     "--hw HW [launch] [--top-k N]",
     "rank plans and say why",
     COMPILING | FOR_PLAN,
     {"hw"},
     command_plan},
    {"compile",
     "PROGRAM",
     "--hw HW [launch] -o DIR",
     "write kernels, host program and manifest",
     COMPILING | FOR_COMPILE,
     {"hw", "output"},
     command_compile},
    {"run",
     "PROGRAM",
     "--hw HW [launch] [--check]",
     "compile, then run on a device",
     COMPILING | FOR_RUN,
     {"hw"},
     command_run},
    {"calibrate",
     "CSV",
     "--hw HW --fit PATH -o XML",
     "fit hardware to measured times",
     FOR_ALL | FOR_HARDWARE | FOR_CALIBRATE,
     {"hw"},
     command_calibrate},
    {"args", "PROGRAM", "", "print a launch to fill in", FOR_ALL | FOR_PROGRAMS, {0}, command_args},
    {"hw list", NULL, "", "list the shipped hardware", FOR_ALL, {0}, command_list_hardware},
    {"hw show",
     "HW",
     "[--fields]",
     "describe hardware, or list its fields",
     FOR_ALL | FOR_HARDWARE | FOR_SHOW,
     {0},
     command_show_hardware},
    {NULL},
};

const flag flags[] = {
    {"hw", FOR_PLANNING | FOR_CALIBRATE, FLAG_TEXT, "HW",
     "shipped hardware (see `hw list`), or an XML file"},
    {"set", FOR_HARDWARE, FLAG_TEXT, "PATH=VALUE", "change a field of the hardware; repeatable"},
    {"fields", FOR_SHOW, FLAG_SWITCH, NULL, "list the fields that --set can change"},
    {"entry", FOR_PROGRAMS, FLAG_TEXT, "NAME", "the function to use, if there are several"},
    {"launch", FOR_PLANNING, FLAG_TEXT, "FILE", "the grid and arguments, as JSON (see `args`)"},
    {"grid", FOR_PLANNING, FLAG_TEXT, "X,Y,Z", "the launch's grid"},
    {"arg", FOR_PLANNING, FLAG_TEXT, "NAME=VALUE", "as in M=4096 or a=fp16:4096x4096; repeatable"},
    {"output", FOR_COMPILE, FLAG_TEXT, "DIR", "the folder to write", 'o'},
    {"output", FOR_CALIBRATE, FLAG_TEXT, "XML", "the description to write; it must be new", 'o'},
    {"fit", FOR_CALIBRATE, FLAG_TEXT, "PATH,...", "fields to fit, as --set names them; repeatable"},
    {"hold-out", FOR_CALIBRATE, FLAG_NONNEGATIVE, "SHARE", "of the problems, to test on (0.3)"},
    {"through", FOR_CALIBRATE, FLAG_CHOICE, "sim|model|both",
     "what times programs; `both` takes only the slopes from the model"},
    {"rounds", FOR_CALIBRATE, FLAG_COUNT, "N", "how often the slopes may be measured (5)"},
    {"emit", FOR_COMPILE, FLAG_TEXT, "KIND", "what to write (default: the hardware's kernels)"},
    {"top-k", FOR_PLAN, FLAG_COUNT, "N", "how many plans to show"},
    {"inputs", FOR_RUN, FLAG_TEXT, "DIR", "holds NAME.npy for each tensor (default: made up)"},
    {"outputs", FOR_RUN, FLAG_TEXT, "DIR", "gets NAME.npy for each tensor written"},
    {"check", FOR_RUN, FLAG_SWITCH, NULL, "compare with the program run on the CPU"},
    {"tolerance", FOR_RUN, FLAG_NONNEGATIVE, "ERROR", "relative error that --check allows (0.02)"},
    {"timing-only", FOR_RUN, FLAG_SWITCH, NULL, "take the time without computing the data"},
    {"one-chip", FOR_RUN, FLAG_SWITCH, NULL, "with it, simulate one chip and model the exchanges"},
    {"strategy", FOR_PLANNING, FLAG_TEXT, "NAME",
     "search (the default), a baseline such as naive, or scalar"},
    {"budget", FOR_PLANNING, FLAG_POSITIVE, "SECONDS",
     "search until a plan is proved best, but no longer than this"},
    {"threads", FOR_PLANNING, FLAG_COUNT, "N",
     "for the search (default: one a processor, up to 4)"},
    {"plan", FOR_PLANNING, FLAG_TEXT, "SPELLING", "use this plan, as `plan` spells it"},
    {"pin", FOR_PLANNING, FLAG_TEXT, "KEY=VALUE", "fix one decision of the plan; repeatable"},
    {"fidelity", FOR_PLANNING, FLAG_CHOICE, "lofi|hifi2|hifi3|hifi4",
     "of matrix products (default: the highest that is safe)"},
    {"accumulate", FOR_PLANNING, FLAG_CHOICE, "wide|narrow", "fp32 (the default) or 16-bit sums"},
    {"approximate", FOR_PLANNING, FLAG_SWITCH, NULL, "allow fast exp and the like"},
    {"reserve", FOR_PLANNING, FLAG_SIZE, "BYTES", "local memory already in use on each core"},
    {"no-fuse", FOR_PLANNING, FLAG_SWITCH, NULL, "give each operation of a graph its own kernel"},
    {"no-schedule", FOR_PLANNING, FLAG_SWITCH, NULL, "wait for each transfer where it starts"},
    {"measure-top", FOR_PLANNING, FLAG_COUNT, "N", "run the model's best N and take the fastest"},
    {"device", FOR_PLANNING, FLAG_CHOICE, "sim|metalium", "where kernels run (default: sim)"},
    {"seed", FOR_PLANNING, FLAG_SEED, "N", "for made-up inputs and, unless 0, transfer timing"},
    {"timeout", FOR_PLANNING, FLAG_POSITIVE, "SECONDS", "give up on a device after this long"},
    {"json", FOR_ALL, FLAG_SWITCH, NULL, "print one JSON object"},
    {"help", FOR_ALL, FLAG_SWITCH, NULL, "print this", 'h'},
    {"version", FOR_ALL, FLAG_SWITCH, NULL, "print the version"},
    {NULL},
};

static const char *synopsis(tl_arena *arena, const command *command) {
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
  for (const command *command = commands; command->name; command++)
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
  for (const flag *flag = flags; flag->name; flag++)
    if (flag->group & command->groups)
      print_flag(arena, flag);
}
