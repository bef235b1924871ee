// The usage of the commands that learn from measurements.
#include "tuning_commands.h"

enum { FOR_CALIBRATE = FIRST_TUNING_GROUP };

static const command commands[] = {
    {"calibrate",
     "CSV",
     "--hw HW --fit PATH -o XML",
     "fit hardware to measured times",
     FOR_ALL | FOR_TARGET | FOR_HARDWARE | FOR_CALIBRATE,
     {"hw"},
     command_calibrate},
    {NULL},
};

static const flag flags[] = {
    {"store", FOR_COMPILE | FOR_RUN, FLAG_TEXT, "FILE",
     "the tuning store (default: $TILELOOM_STORE)"},
    {"no-store", FOR_COMPILE | FOR_RUN, FLAG_SWITCH, NULL, "neither look this up nor record it"},
    {"output", FOR_CALIBRATE, FLAG_TEXT, "XML", "the description to write; it must be new", 'o'},
    {"fit", FOR_CALIBRATE, FLAG_TEXT, "PATH,...", "fields to fit, as --set names them; repeatable"},
    {"hold-out", FOR_CALIBRATE, FLAG_NONNEGATIVE, "SHARE", "of the problems, to test on (0.3)"},
    {"through", FOR_CALIBRATE, FLAG_CHOICE, "sim|model|both",
     "what times programs; `both` takes only the slopes from the model"},
    {"rounds", FOR_CALIBRATE, FLAG_COUNT, "N", "how often the slopes may be measured (5)"},
    {NULL},
};

const family tuning_family = {commands, flags};
