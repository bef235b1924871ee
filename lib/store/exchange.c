#include "store/exchange.h"

#include "support/hash.h"
#include "support/input.h"
#include "support/json.h"
#include "support/text.h"

enum { EXPORT_VERSION = 1, EXACT_DIGITS = 15 };

json_t *tl_entry_json(const tl_entry *e) {
  return json_pack("{si si ss ss ss ss ss ss ss ss ss sf sf si}", "revision", e->revision,
                   "previous", e->previous, "event", e->event, "reason", e->reason, "date", e->date,
                   "compiler", e->compiler, "hardware_hash", e->hardware_hash, "device", e->device,
                   "plan", e->setup.plan, "positions", e->setup.positions, "switches",
                   e->setup.switches, "time_us", e->time_us, "default_us", e->default_us, "effort",
                   e->effort);
}

//===--- Export ---===//

// Adds the text, line by line, under the name that this returns.
static const char *share_text(tl_arena *arena, json_t *texts, const char *text) {
  const char *name = tl_hash_digits(arena, tl_hash_text(TL_HASH_START, text));
  if (json_object_get(texts, name))
    return name;
  json_t *lines = json_array();
  for (char *rest = tl_format(arena, "%s", text); rest;)
    json_array_append_new(lines, json_string(strsep(&rest, "\n")));
  json_object_set_new(texts, name, lines);
  return name;
}

static bool export_workload(tl_database *store, const tl_workload *workload, json_t *workloads,
                            json_t *texts) {
  tl_arena *arena = store->job->arena;
  tl_entries history = {0};
  tl_recipe recipe;
  if (!tl_store_get_history(store, workload->key, &history))
    return false;
  if (!history.count)
    return true;
  if (!tl_store_get_recipe(store, workload->key, &recipe))
    return false;
  json_t *entries = json_array();
  bool ok = true;
  TL_EACH (entry, history)
    ok &= !json_array_append_new(entries, tl_entry_json(entry));
  json_t *object = json_pack("{ss ss ss so ss ss ss so}", "name", workload->name, "hardware",
                             workload->hardware, "hardware_hash", workload->hardware_hash,
                             "options", json_loads(recipe.options, 0, NULL), "program",
                             share_text(arena, texts, recipe.program), "launch",
                             share_text(arena, texts, recipe.launch), "system",
                             share_text(arena, texts, recipe.system), "history", entries);
  return (!json_object_set_new(workloads, workload->key, object) && ok) ||
         TL_FAIL(store->job, (tl_location){store->path}, "workload %s is damaged", workload->key);
}

bool tl_store_export(tl_database *store, const char **text) {
  json_t *workloads = json_object(), *texts = json_object();
  json_t *root =
      json_pack("{si so so}", "version", EXPORT_VERSION, "workloads", workloads, "texts", texts);
  tl_usages usages = {0};
  bool ok = tl_store_list_usages(store, &usages);
  TL_EACH (usage, usages)
    ok = ok && export_workload(store, &usage->workload, workloads, texts);
  size_t flags = JSON_INDENT(1) | JSON_SORT_KEYS | JSON_REAL_PRECISION(EXACT_DIGITS);
  char *dump = json_dumps(root, flags);
  *text = tl_format(store->job->arena, "%s\n", dump);
  free(dump);
  json_decref(root);
  return ok;
}

//===--- Import ---===//

typedef struct {
  tl_database *store;
  const char *path, *key; // of the file, and of the workload being read
  json_t *texts;
} importer;

static bool refuse(const importer *in, const char *why) {
  return TL_FAIL(in->store->job, (tl_location){in->path}, "workload %s: %s", in->key, why);
}

// Turns the name of a text into the text.
static bool read_text(const importer *in, const char **name) {
  json_t *lines = json_object_get(in->texts, *name);
  tl_text text = {in->store->job->arena};
  bool ok = json_is_array(lines);
  for (size_t i = 0; ok && i < json_array_size(lines); i++) {
    const char *line = json_string_value(json_array_get(lines, i));
    ok = line;
    if (ok)
      tl_text_print(&text, "%s%s", i ? "\n" : "", line);
  }
  if (!ok)
    return refuse(in, tl_format(text.arena, "\"texts\" has no list of lines called \"%s\"", *name));
  *name = tl_text_string(&text);
  return true;
}

static bool read_history(const importer *in, json_t *list, tl_entries *history) {
  for (size_t i = 0; i < json_array_size(list); i++) {
    tl_entry e;
    json_error_t error;
    if (json_unpack_ex(json_array_get(list, i), &error, JSON_STRICT,
                       "{si si ss ss ss ss ss ss ss ss ss sF sF si}", "revision", &e.revision,
                       "previous", &e.previous, "event", &e.event, "reason", &e.reason, "date",
                       &e.date, "compiler", &e.compiler, "hardware_hash", &e.hardware_hash,
                       "device", &e.device, "plan", &e.setup.plan, "positions", &e.setup.positions,
                       "switches", &e.setup.switches, "time_us", &e.time_us, "default_us",
                       &e.default_us, "effort", &e.effort))
      return refuse(in, error.text);
    if (e.revision != history->count + 1 || e.previous < 0 || e.previous >= e.revision)
      return refuse(in, "revisions count up from 1, and each previous one is earlier");
    if (tl_entry_has_plan(&e) && !(e.time_us > 0 && e.default_us > 0))
      return refuse(in, "an entry with a plan needs times above 0");
    TL_APPEND(in->store->job->arena, *history, e);
  }
  return history->count || refuse(in, "its history must be a list of entries");
}

// The reason tells a rollback from the entry that it restores.
static bool say_the_same(const tl_entry *a, const tl_entry *b) {
  return !strcmp(a->reason, b->reason) && !strcmp(a->compiler, b->compiler) &&
         !strcmp(a->hardware_hash, b->hardware_hash) &&
         !strcmp(a->setup.positions, b->setup.positions) &&
         !strcmp(a->setup.switches, b->setup.switches);
}

// A history that goes on from the store's is copied. Of one that has branched off, the last entry
// is put on top, unless the store has had it.
static bool merge_history(const importer *in, const tl_entries *own, const tl_entries *theirs,
                          bool *has_changed) {
  int common = 0;
  while (common < own->count && common < theirs->count &&
         say_the_same(&own->items[common], &theirs->items[common]))
    common++;
  *has_changed = common < theirs->count;
  if (common == own->count) {
    for (; common < theirs->count; common++)
      if (!tl_store_copy_entry(in->store, in->key, &theirs->items[common]))
        return false;
    return true;
  }
  tl_entry last = theirs->items[theirs->count - 1];
  for (; common < own->count; common++)
    *has_changed &= !say_the_same(&own->items[common], &last);
  last.event = "imported";
  return !*has_changed || tl_store_add_entry(in->store, in->key, &last);
}

static bool import_workload(const importer *in, json_t *object, bool *has_changed) {
  tl_workload workload = {in->key};
  tl_recipe recipe;
  tl_entries own = {0}, theirs = {0};
  json_t *options, *history;
  json_error_t error;
  if (json_unpack_ex(object, &error, JSON_STRICT, "{ss ss ss so ss ss ss so}", "name",
                     &workload.name, "hardware", &workload.hardware, "hardware_hash",
                     &workload.hardware_hash, "options", &options, "program", &recipe.program,
                     "launch", &recipe.launch, "system", &recipe.system, "history", &history))
    return refuse(in, error.text);
  recipe.options = tl_json_dump(in->store->job->arena, json_incref(options));
  return read_text(in, &recipe.program) && read_text(in, &recipe.launch) &&
         read_text(in, &recipe.system) && read_history(in, history, &theirs) &&
         tl_store_get_history(in->store, in->key, &own) &&
         merge_history(in, &own, &theirs, has_changed) &&
         (!*has_changed || tl_store_put_workload(in->store, &workload, &recipe));
}

static bool import_all(importer *in, json_t *root, tl_import *import) {
  json_int_t version = json_integer_value(json_object_get(root, "version"));
  json_t *workloads = json_object_get(root, "workloads"), *object;
  in->texts = json_object_get(root, "texts");
  if (version > EXPORT_VERSION)
    return TL_FAIL(in->store->job, (tl_location){in->path},
                   "this export has version %lld, and this release reads up to %d", version,
                   EXPORT_VERSION);
  if (version < 1 || !json_is_object(workloads) || !json_is_object(in->texts) ||
      json_object_size(root) != 3)
    return TL_FAIL(
        in->store->job, (tl_location){in->path},
        "expected only \"version\", \"workloads\" and \"texts\", as `tune export` writes");
  bool ok = tl_store_begin(in->store);
  json_object_foreach (workloads, in->key, object) {
    bool has_changed = false;
    ok = ok && import_workload(in, object, &has_changed);
    import->workloads++;
    import->changed += has_changed;
  }
  return tl_store_end(in->store, ok);
}

bool tl_store_import(tl_database *store, const char *path, tl_import *import) {
  const char *text;
  if (!tl_read_input_text(store->job, path, TL_INPUT_EXPORT, &text))
    return false;
  json_error_t error;
  json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, &error);
  if (!root)
    return TL_FAIL(store->job, ((tl_location){path, error.line, error.column}), "%s", error.text);
  *import = (tl_import){0};
  bool ok = import_all(&(importer){store, path}, root, import);
  json_decref(root);
  return ok;
}
