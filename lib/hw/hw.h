// Hardware descriptions: from XML to `df`, and from `df` to plain structs.
#ifndef TL_HW_HW_H
#define TL_HW_HW_H

#include "ir/ir.h"
#include "machine/machine.h"

// Appends a df.system to the module, in place of any that it has. Each setting is PATH=VALUE.
bool tl_hardware_load(tl_job *job, const char *name_or_path, const char *const *settings,
                      int setting_count, MlirOperation module);
// Checks the module's df.system. The machine lives in the job's arena.
bool tl_hardware_read(tl_job *job, MlirOperation module, const tl_machine **machine);

// Both steps, for a caller that has no module.
bool tl_machine_load(tl_job *job, const char *name_or_path, const tl_machine **machine);
bool tl_machine_load_with(tl_job *job, const char *name_or_path, const char *const *settings,
                          int setting_count, const tl_machine **machine);

// The names of the shipped descriptions; returns how many.
int tl_hardware_names(tl_arena *arena, const char ***names);

// Something that a setting can change. `value` is as written, or the default.
typedef struct {
  const char *path, *value, *meaning;
} tl_hardware_field;

typedef TL_LIST(tl_hardware_field) tl_hardware_fields;

bool tl_hardware_list_fields(tl_job *job, const char *name_or_path, const char *const *settings,
                             int setting_count, tl_hardware_fields *fields);

#endif
