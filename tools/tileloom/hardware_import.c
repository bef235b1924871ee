// `tileloom hw import`.
#include "hardware_commands.h"
#include "hw/hw.h"
#include "hw/import.h"
#include "support/files.h"
#include "support/json.h"
#include "support/workspace.h"

#include <stdlib.h>

// A path in `extends` is from the description's folder, so it is made absolute.
static const char *base_of(const invocation *invocation) {
  const char *given = tl_option_value(&invocation->options, "extends");
  char *real = given ? realpath(given, NULL) : NULL;
  const char *base = real ? tl_format(invocation->job->arena, "%s", real) : given;
  free(real);
  return base;
}

// Nothing is written that does not load.
static bool check_description(tl_job *job, const char *descriptor, const char *xml) {
  tl_workspace workspace;
  if (!tl_workspace_open(job, &workspace))
    return false;
  const char *path = tl_format(job->arena, "%s/imported.xml", workspace.folder);
  tl_job trial = {job->arena};
  const tl_machine *machine;
  bool ok = tl_write_text(job, path, xml) &&
            (tl_machine_load(&trial, path, &machine) ||
             TL_FAIL(job, (tl_location){descriptor}, "this chip cannot be described: %s",
                     tl_job_error(&trial)));
  tl_workspace_close(&workspace);
  return ok;
}

bool command_import_hardware(const invocation *invocation) {
  tl_job *job = invocation->job;
  const char *xml;
  bool is_saved = has_flag(invocation, "output");
  if (!tl_import_soc_descriptor(job, invocation->operand, base_of(invocation), &xml) ||
      !check_description(job, invocation->operand, xml) ||
      (is_saved && !write_flagged_file(invocation, "output", xml)))
    return false;
  if (has_flag(invocation, "json"))
    print_json(json_pack("{so}", "xml", tl_json_text(job->arena, xml)));
  else if (is_saved)
    printf("wrote %s\n", tl_option_value(&invocation->options, "output"));
  else
    fputs(xml, stdout);
  return true;
}
