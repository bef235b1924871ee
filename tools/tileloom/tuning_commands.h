// The commands that learn from measurements.
#ifndef TL_TOOLS_TUNING_COMMANDS_H
#define TL_TOOLS_TUNING_COMMANDS_H

#include "cli.h"

bool command_calibrate(const invocation *invocation);

#endif
