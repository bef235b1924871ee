// The commands about hardware.
#ifndef TL_TOOLS_HARDWARE_COMMANDS_H
#define TL_TOOLS_HARDWARE_COMMANDS_H

#include "cli.h"

bool command_list_hardware(const invocation *invocation);
bool command_show_hardware(const invocation *invocation);
bool command_list_fields(const invocation *invocation);
bool command_import_hardware(const invocation *invocation);
bool command_sweep(const invocation *invocation);

// Nothing is replaced until all of the text has been written, and an input never is.
bool write_flagged_file(const invocation *invocation, const char *flag, const char *text);

#endif
