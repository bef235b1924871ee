// The commands about hardware.
#ifndef TL_TOOLS_HARDWARE_COMMANDS_H
#define TL_TOOLS_HARDWARE_COMMANDS_H

#include "cli.h"

bool command_list_hardware(const invocation *invocation);
bool command_show_hardware(const invocation *invocation);
bool command_list_fields(const invocation *invocation);
bool command_import_hardware(const invocation *invocation);
bool command_sweep(const invocation *invocation);

#endif
