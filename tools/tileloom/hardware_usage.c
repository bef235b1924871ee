// The usage of the commands about hardware.
#include "hardware_commands.h"

enum { FOR_VIEWS = FOR_PLAN | FOR_COMPILE | FOR_RUN, FOR_SHOW = FIRST_HARDWARE_GROUP };

static const command commands[] = {
    {"hw list", NULL, "", "list the shipped hardware", FOR_ALL, {0}, command_list_hardware},
    {"hw show",
     "HW",
     "[--fields] [--report FILE]",
     "describe hardware, or list its fields",
     FOR_ALL | FOR_HARDWARE | FOR_SHOW,
     {0},
     command_show_hardware},
    {NULL},
};

static const flag flags[] = {
    {"hw", FOR_TARGET, FLAG_TEXT, "HW", "shipped hardware (see `hw list`), or an XML file"},
    {"set", FOR_HARDWARE, FLAG_TEXT, "PATH=VALUE", "change a field of the hardware; repeatable"},
    {"fields", FOR_SHOW, FLAG_SWITCH, NULL, "list the fields that --set can change"},
    {"report", FOR_VIEWS | FOR_SHOW, FLAG_TEXT, "FILE.html", "write a page that shows it all"},
    {"trace", FOR_VIEWS, FLAG_TEXT, "FILE", "write the simulated timeline, for Perfetto"},
    {NULL},
};

const family hardware_family = {commands, flags};
