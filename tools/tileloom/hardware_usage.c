// The usage of the commands about hardware.
#include "hardware_commands.h"

enum {
  FOR_VIEWS = FOR_PLAN | FOR_COMPILE | FOR_RUN,
  FOR_SHOW = FIRST_HARDWARE_GROUP,
  FOR_IMPORT = FIRST_HARDWARE_GROUP << 1,
  FOR_SWEEP = FIRST_HARDWARE_GROUP << 2
};

static const command commands[] = {
    {"hw list", NULL, "", "list the shipped hardware", FOR_ALL, {0}, command_list_hardware},
    {"hw show",
     "HW",
     "[--fields] [--report FILE]",
     "describe hardware, or list its fields",
     FOR_ALL | FOR_HARDWARE | FOR_SHOW,
     {0},
     command_show_hardware},
    {"hw fields",
     NULL,
     "",
     "list the fields of any description",
     FOR_ALL,
     {0},
     command_list_fields},
    {"hw import",
     "YAML",
     "[-o XML]",
     "describe a chip from Tenstorrent's SoC descriptor",
     FOR_ALL | FOR_IMPORT,
     {0},
     command_import_hardware},
    {"sweep",
     "PROGRAM...",
     "--hw HW --vary PATH=VALUES",
     "plan anew on each of many designs",
     COMPILING | FOR_SWEEP,
     {"hw", "vary"},
     command_sweep},
    {NULL},
};

static const flag flags[] = {
    {"hw", FOR_TARGET, FLAG_TEXT, "HW", "shipped hardware (see `hw list`), or an XML file"},
    {"set", FOR_HARDWARE, FLAG_TEXT, "PATH=VALUE", "change a field of the hardware; repeatable"},
    {"fields", FOR_SHOW, FLAG_SWITCH, NULL, "list the fields that --set can change"},
    {"report", FOR_VIEWS | FOR_SHOW, FLAG_TEXT, "FILE.html", "write a page that shows it all"},
    {"trace", FOR_VIEWS, FLAG_TEXT, "FILE", "write the simulated timeline, for Perfetto"},
    {"output", FOR_IMPORT, FLAG_TEXT, "XML", "the file to write (default: print it)", 'o'},
    {"extends", FOR_IMPORT, FLAG_TEXT, "HW", "where rates come from (default: by arch_name)"},
    {"vary", FOR_SWEEP, FLAG_TEXT, "PATH=VALUES",
     "as in x.cores=4,8 or clock=1..2:0.25; repeatable"},
    {"alone", FOR_SWEEP, FLAG_SWITCH, NULL, "vary one at a time, and not in every combination"},
    {"weight", FOR_SWEEP, FLAG_POSITIVE, "N", "how many times the program before it counts"},
    {"cost", FOR_SWEEP, FLAG_TEXT, "EXPRESSION", "as in 'cores * (1 + local_memory.size / MiB)'"},
    {"simulate", FOR_SWEEP, FLAG_SWITCH, NULL, "take simulated times, and not the model's"},
    {"output", FOR_SWEEP, FLAG_TEXT, "FILE.csv", "write a row for each point", 'o'},
    {"plot", FOR_SWEEP, FLAG_TEXT, "FILE.svg", "plot the times, and the Pareto front"},
    {NULL},
};

const family hardware_family = {commands, flags};
