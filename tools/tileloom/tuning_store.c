// `tileloom tune status`, `rollback`, `export` and `import`, which measure nothing.
#include "driver/delivery.h"
#include "store/exchange.h"
#include "tuning_commands.h"

#include <string.h>
#include <sys/stat.h>

enum { USUAL_SHOWN = 20 };

bool with_store(const invocation *invocation, tl_store_opening opening,
                bool (*work)(const struct invocation *, tl_database *)) {
  const char *path = tl_store_path(&invocation->options);
  if (!path)
    return TL_FAIL_USAGE(invocation->job,
                         "no store is named; give --store FILE, or set TILELOOM_STORE");
  tl_database store;
  bool ok = tl_store_open(invocation->job, path, opening, &store) && work(invocation, &store);
  tl_store_close(&store);
  return ok;
}

json_t *workload_json(const tl_workload *workload) {
  return json_pack("{ss ss ss}", "key", workload->key, "name", workload->name, "hardware",
                   workload->hardware);
}

static const char *format_time(tl_arena *arena, double us) {
  return us < 1e3   ? tl_format(arena, "%.1f us", us)
         : us < 1e6 ? tl_format(arena, "%.2f ms", us / 1e3)
                    : tl_format(arena, "%.2f s", us / 1e6);
}

static void print_entry(const tl_entry *entry) {
  printf("%3d  %s  %s: %s\n", entry->revision, entry->date, entry->event, entry->reason);
  if (tl_entry_has_plan(entry))
    printf("     %.2f us on %s, default %.2f us; TileLoom %s, hardware %.8s\n     %s%s%s\n",
           entry->time_us, entry->device, entry->default_us, entry->compiler, entry->hardware_hash,
           entry->setup.plan, *entry->setup.switches ? ", with " : "", entry->setup.switches);
}

static bool show_history(const invocation *invocation, tl_database *store, const char *word) {
  tl_workload workload;
  tl_entries history = {0};
  if (!tl_store_find_workload(store, word, &workload) ||
      !tl_store_get_history(store, workload.key, &history))
    return false;
  if (has_flag(invocation, "json")) {
    json_t *object = workload_json(&workload), *list = json_array();
    TL_EACH (entry, history)
      json_array_append_new(list, tl_entry_json(entry));
    json_object_set_new(object, "history", list);
    print_json(object);
    return true;
  }
  printf("%s  %s on %s%s\n", workload.key, workload.name, workload.hardware,
         history.count ? "" : " has no entry");
  TL_EACH (entry, history)
    print_entry(entry);
  return true;
}

//===--- Status ---===//

typedef struct {
  tl_usage usage;
  const char *state;
  double gain; // the share of the default's time that the entry saves
} standing;

typedef struct {
  TL_LIST(standing) shown;
  int count;
  double total_us, covered_us, saved_us;
} fleet;

static bool survey(tl_database *store, int most_shown, fleet *all) {
  tl_arena *arena = store->job->arena;
  tl_usages usages = {0};
  if (!tl_store_list_usages(store, &usages))
    return false;
  TL_EACH (usage, usages) {
    tl_entry entry;
    if (!tl_store_find_entry(store, &usage->workload, &entry))
      return false;
    standing each = {*usage, !entry.revision             ? "untuned"
                             : tl_entry_has_plan(&entry) ? "stale"
                                                         : "retired"};
    if (tl_entry_has_plan(&entry) && !tl_why_stale(arena, &entry, &usage->workload)) {
      each.gain = 1 - entry.time_us / entry.default_us;
      each.state = each.gain > 0 ? "tuned" : "default";
      all->covered_us += usage->total_us;
    }
    all->total_us += usage->total_us;
    all->saved_us += usage->saved_us;
    if (all->count++ < most_shown)
      TL_APPEND(arena, all->shown, each);
  }
  return true;
}

static double share_of(const fleet *all, double time_us) {
  return all->total_us > 0 ? time_us / all->total_us : 0;
}

static json_t *fleet_json(const fleet *all) {
  json_t *list = json_array();
  TL_EACH (each, all->shown) {
    const tl_usage *usage = &each->usage;
    json_t *object = workload_json(&usage->workload);
    json_object_update_new(
        object, json_pack("{si si ss sf sf ss sf}", "compiles", usage->compiles, "runs",
                          usage->runs, "timed_by", usage->devices, "total_us", usage->total_us,
                          "saved_us", usage->saved_us, "state", each->state, "gain", each->gain));
    json_array_append_new(list, object);
  }
  return json_pack("{si sf sf sf so}", "count", all->count, "total_us", all->total_us, "covered",
                   share_of(all, all->covered_us), "saved_us", all->saved_us, "workloads", list);
}

static void print_fleet(tl_arena *arena, const fleet *all) {
  printf("%-8s  %-30s %-20s %8s %6s %10s %-8s %6s  %-7s %6s\n", "key", "workload", "hardware",
         "compiles", "runs", "chip time", "by", "share", "entry", "gain");
  TL_EACH (each, all->shown) {
    const tl_usage *usage = &each->usage;
    printf("%-8.8s  %-30s %-20s %8d %6d %10s %-8s %5.1f%%  %-7s %5.1f%%\n", usage->workload.key,
           usage->workload.name, usage->workload.hardware, usage->compiles, usage->runs,
           format_time(arena, usage->total_us), usage->devices,
           100 * share_of(all, usage->total_us), each->state, 100 * each->gain);
  }
  printf("\nWorkloads: %d. Chip time: %s, of which entries cover %.1f%%. Hits have saved %s.\n",
         all->count, format_time(arena, all->total_us), 100 * share_of(all, all->covered_us),
         format_time(arena, all->saved_us));
}

static bool show_status(const invocation *invocation, tl_database *store) {
  if (invocation->operand)
    return show_history(invocation, store, invocation->operand);
  fleet all = {0};
  if (!survey(store, flag_number(invocation, "top", USUAL_SHOWN), &all))
    return false;
  if (has_flag(invocation, "json"))
    print_json(fleet_json(&all));
  else
    print_fleet(store->job->arena, &all);
  return true;
}

bool command_status(const invocation *invocation) {
  return with_store(invocation, TL_STORE_EXISTING, show_status);
}

//===--- Changes ---===//

static bool roll_back(const invocation *invocation, tl_database *store) {
  tl_workload workload;
  tl_entry restored;
  return tl_store_find_workload(store, invocation->operand, &workload) &&
         tl_store_roll_back(store, workload.key, &restored) &&
         show_history(invocation, store, workload.key);
}

bool command_rollback(const invocation *invocation) {
  return with_store(invocation, TL_STORE_EXISTING, roll_back);
}

static bool is_same_file(const char *a, const char *b) {
  struct stat first, second;
  return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

static bool export_entries(const invocation *invocation, tl_database *store) {
  tl_job *job = invocation->job;
  const char *output = tl_option_value(&invocation->options, "output"), *text;
  if (output && is_same_file(output, store->path))
    return TL_FAIL(job, (tl_location){output}, "this is the store itself; give -o another name");
  if (!tl_store_export(store, &text))
    return false;
  if (output)
    return write_flagged_file(invocation, "output", text);
  fputs(text, stdout);
  return true;
}

bool command_export(const invocation *invocation) {
  return with_store(invocation, TL_STORE_EXISTING, export_entries);
}

static bool import_entries(const invocation *invocation, tl_database *store) {
  tl_import import;
  if (!tl_store_import(store, invocation->operand, &import))
    return false;
  if (has_flag(invocation, "json"))
    print_json(json_pack("{si si}", "workloads", import.workloads, "changed", import.changed));
  else
    printf("Workloads: %d, of which %d had something new.\n", import.workloads, import.changed);
  return true;
}

bool command_import(const invocation *invocation) {
  return with_store(invocation, TL_STORE_OR_NEW, import_entries);
}
