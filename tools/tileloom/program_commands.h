// The commands that take a program.
#ifndef TL_TOOLS_PROGRAM_COMMANDS_H
#define TL_TOOLS_PROGRAM_COMMANDS_H

#include "cli.h"

bool command_plan(const invocation *invocation);
bool command_compile(const invocation *invocation);
bool command_run(const invocation *invocation);
bool command_args(const invocation *invocation);

#endif
