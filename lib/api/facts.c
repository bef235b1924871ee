#include "api/call.h"
#include "support/json.h"
#include "support/suggest.h"

#include <stdlib.h>
#include <string.h>

struct tl_facts {
  json_t *root;
  const char *text;
};

static void finish_facts(void *object) {
  json_decref(((tl_facts *)object)->root);
}

tl_facts *tl_make_facts(json_t *value) {
  tl_facts *facts = TL_NEW_SHARED(tl_facts, finish_facts);
  facts->root = value ? value : json_object();
  facts->text = tl_print_json(tl_shared_arena(facts), facts->root);
  return tl_hand_out(facts, TL_HANDLE_FACTS);
}

void tl_add_remarks(tl_job *job, json_t *object) {
  json_object_set_new(object, "remarks", tl_json_text(job->arena, tl_job_text(job->arena, job)));
}

static const char *advice(tl_arena *arena, json_t *parent, const char *step) {
  if (json_is_array(parent))
    return tl_format(arena, "that list has %zu items, from 0", json_array_size(parent));
  TL_LIST(const char *) keys = {0};
  for (void *at = json_object_iter(parent); at; at = json_object_iter_next(parent, at))
    TL_APPEND(arena, keys, json_object_iter_key(at));
  return keys.count ? tl_suggest(arena, keys.items, keys.count, step) : "nothing lies below it";
}

static json_t *child(const json_t *parent, const char *step) {
  bool is_index = *step && !step[strspn(step, "0123456789")];
  return json_is_array(parent) && is_index ? json_array_get(parent, strtoull(step, NULL, 10))
                                           : json_object_get(parent, step);
}

static bool find(tl_job *job, const tl_facts *facts, const char *path, json_t **value) {
  *value = facts->root;
  for (char *rest = tl_format(job->arena, "%s", path), *step; (step = strsep(&rest, "."));) {
    json_t *parent = *value;
    *value = child(parent, step);
    if (!*value)
      return TL_FAIL_USAGE(job, "there is no fact '%s'; %s", path,
                           advice(job->arena, parent, step));
  }
  return true;
}

static bool expect(tl_job *job, bool holds, const char *path, const char *kind) {
  return holds || TL_FAIL_USAGE(job, "the fact '%s' is not %s", path, kind);
}

tl_error *tl_facts_number(const tl_facts *facts, const char *path, double *number) {
  tl_job *job = tl_job_create();
  json_t *value;
  if (TL_GIVES(job, number) && TL_OPENS(job, facts, TL_HANDLE_FACTS) && TL_HAS(job, path) &&
      find(job, facts, path, &value) &&
      expect(job, json_is_number(value) || json_is_boolean(value), path, "a number"))
    *number = json_is_true(value) ? 1 : json_number_value(value);
  return tl_conclude(job);
}

tl_error *tl_facts_text(const tl_facts *facts, const char *path, const char **text) {
  tl_job *job = tl_job_create();
  json_t *value;
  if (TL_GIVES(job, text) && TL_OPENS(job, facts, TL_HANDLE_FACTS) && TL_HAS(job, path) &&
      find(job, facts, path, &value) && expect(job, json_is_string(value), path, "text"))
    *text = json_string_value(value);
  return tl_conclude(job);
}

tl_error *tl_facts_count(const tl_facts *facts, const char *path, size_t *count) {
  tl_job *job = tl_job_create();
  json_t *value;
  if (TL_GIVES(job, count) && TL_OPENS(job, facts, TL_HANDLE_FACTS) && TL_HAS(job, path) &&
      find(job, facts, path, &value) && expect(job, json_is_array(value), path, "a list"))
    *count = json_array_size(value);
  return tl_conclude(job);
}

tl_error *tl_facts_json(const tl_facts *facts, const char **json) {
  tl_job *job = tl_job_create();
  if (TL_GIVES(job, json) && TL_OPENS(job, facts, TL_HANDLE_FACTS))
    *json = facts->text;
  return tl_conclude(job);
}

void tl_facts_destroy(tl_facts *facts) {
  tl_take_back(facts, TL_HANDLE_FACTS);
}
