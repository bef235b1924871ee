// The commands that learn from measurements.
#ifndef TL_TOOLS_TUNING_COMMANDS_H
#define TL_TOOLS_TUNING_COMMANDS_H

#include "cli.h"
#include "store/entries.h"

bool command_calibrate(const invocation *invocation);
bool command_refit(const invocation *invocation);

bool command_tune(const invocation *invocation);
bool command_validate(const invocation *invocation);
bool command_work(const invocation *invocation);

bool command_status(const invocation *invocation);
bool command_rollback(const invocation *invocation);
bool command_export(const invocation *invocation);
bool command_import(const invocation *invocation);

// Runs `work` on the store that the command line or the environment names.
bool with_store(const invocation *invocation, tl_store_opening opening,
                bool (*work)(const struct invocation *, tl_database *));
json_t *workload_json(const tl_workload *workload);

#endif
