#include "driver/recipe.h"

#include "driver/fingerprint.h"
#include "hw/hw.h"
#include "support/encoding.h"
#include "support/hash.h"
#include "support/input.h"
#include "support/json.h"
#include "support/text.h"

static bool text_of(tl_job *job, const tl_file *file, const char **text) {
  if (!tl_decode_text(job, file->name, file->data, file->size_bytes, text))
    return false;
  *text = tl_as_utf8(job->arena, *text);
  return true;
}

// Shipped hardware stays a name, so that a later release's description of it applies.
static bool names_shipped_hardware(tl_arena *arena, const tl_options *options) {
  const char **names, *name = tl_option_value(options, "hw");
  int count = tl_hardware_names(arena, &names),
      found = name ? tl_find_name(names, count, name) : -1;
  return found >= 0 && !strcmp(names[found], name);
}

static const char *list_options(tl_arena *arena, const tl_options *options) {
  json_t *list = json_array();
  TL_EACH (option, *options)
    if (tl_defines_workload(option->key))
      json_array_append_new(
          list, tl_json_text(arena, tl_format(arena, "%s=%s", option->key, option->value)));
  return tl_json_dump(arena, list);
}

bool tl_make_recipe(tl_job *job, const tl_request *request, const tl_compilation *compilation,
                    tl_recipe *recipe) {
  tl_arena *arena = job->arena;
  bool is_shipped = names_shipped_hardware(arena, &request->options);
  tl_request kept = tl_request_without(arena, request, is_shipped ? "launch" : "launch hw set");
  *recipe = (tl_recipe){
      list_options(arena, &kept.options), .launch = "",
      .system =
          is_shipped ? "" : tl_op_text(arena, tl_find_child(compilation->module, "df.system"))};
  const char *path = tl_option_value(&request->options, "launch");
  tl_file launch;
  return text_of(job, &compilation->source, &recipe->program) &&
         (!path || (tl_read_input_again(job, path, TL_INPUT_LAUNCH, &launch) &&
                    text_of(job, &launch, &recipe->launch)));
}

bool tl_keep_workload(tl_database *store, const tl_request *request,
                      const tl_compilation *compilation, const tl_workload *workload) {
  tl_workload kept = *workload;
  kept.name = tl_as_utf8(store->job->arena, workload->name);
  kept.hardware = tl_as_utf8(store->job->arena, workload->hardware);
  tl_recipe recipe;
  return tl_make_recipe(store->job, request, compilation, &recipe) &&
         tl_store_put_workload(store, &kept, &recipe);
}

// A recipe may come from another's export, so it cannot name an output.
static bool read_options(tl_job *job, const char *text, tl_options *options) {
  json_t *list = json_loads(text, 0, NULL);
  bool ok = json_is_array(list);
  for (size_t i = 0; ok && i < json_array_size(list); i++) {
    const char *item = json_string_value(json_array_get(list, i));
    char *value = tl_format(job->arena, "%s", item ? item : "");
    const char *key = strsep(&value, "=");
    ok = value && tl_defines_workload(key);
    TL_APPEND(job->arena, *options, (tl_option){key, value});
  }
  json_decref(list);
  return ok || TL_FAIL(job, TL_NOWHERE, "this release does not take the options %s", text);
}

// Under its hash, since recipes may share the folder. Returns its path.
static const char *add_file(tl_arena *arena, const char *folder, const char *text,
                            tl_files *files) {
  const char *name = tl_hash_digits(arena, tl_hash_text(TL_HASH_START, text));
  tl_files_add_text(arena, files, name, text);
  return tl_format(arena, "%s/%s", folder, name);
}

bool tl_follow_recipe(tl_job *job, const tl_recipe *recipe, const char *folder,
                      tl_request *request) {
  tl_files files = {0};
  *request = (tl_request){.program = add_file(job->arena, folder, recipe->program, &files),
                          .system = *recipe->system ? recipe->system : NULL};
  if (!read_options(job, recipe->options, &request->options))
    return false;
  TL_APPEND(job->arena, request->options, (tl_option){"no-store", ""});
  if (*recipe->launch)
    TL_APPEND(job->arena, request->options,
              (tl_option){"launch", add_file(job->arena, folder, recipe->launch, &files)});
  return tl_write_files(job, folder, &files);
}
