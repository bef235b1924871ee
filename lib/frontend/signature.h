// A program's entry function, its parameters, and the launch that fits them.
#ifndef TL_FRONTEND_SIGNATURE_H
#define TL_FRONTEND_SIGNATURE_H

#include "ir/ir.h"
#include "support/launch.h"

// The argument attribute that keeps a parameter's name when locations are not printed.
#define TL_NAME_ATTRIBUTE "df.name"

// Finds the tt.func or func.func called `name`, or without a name the only one that is public and
// that no other calls.
bool tl_find_entry(tl_job *job, MlirOperation module, const char *name, MlirOperation *entry);
// The function that a tt.call or func.call calls; null if the module has none of that name.
MlirOperation tl_find_callee(MlirOperation call);

// Null if the parameter has no attribute of that name.
MlirAttribute tl_parameter_attribute(MlirOperation entry, int index, const char *name);
bool tl_signature_of(tl_job *job, MlirOperation entry, tl_signature *signature);

// Argument i of the launch belongs to argument i of the entry's first block.
bool tl_launch_for_entry(tl_job *job, MlirOperation entry, const tl_launch_request *request,
                         tl_launch *launch);

#endif
