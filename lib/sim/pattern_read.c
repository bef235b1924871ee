#include "sim/pattern.h"

#include "support/suggest.h"
#include "support/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_COUNT = 1 << 20, LARGEST_BYTES = 1 << 24 };

typedef struct {
  tl_job *job;
  tl_location location;
  const tl_machine *machine;
  tl_unknowns *unknowns;
  tl_transfer_pattern *pattern;
  const char *statement;
  char *rest; // of the statement
} reader;

#define FAIL(r, format, ...)                                                                       \
  TL_FAIL((r)->job, (r)->location, "in the pattern's `%s`: " format, (r)->statement, ##__VA_ARGS__)

int tl_find_unknown(tl_arena *arena, tl_unknowns *unknowns, const char *name) {
  for (int i = 0; i < unknowns->count; i++)
    if (!strcmp(unknowns->items[i].name, name))
      return i;
  TL_APPEND(arena, *unknowns, (tl_unknown){name});
  return unknowns->count - 1;
}

// "" at the end of the statement.
static const char *next_word(reader *r) {
  const char *word = strtok_r(r->rest, " \t", &r->rest);
  return word ? word : "";
}

static bool read_number(reader *r, const char *word, const char *what, int least, int most,
                        int *number) {
  char *end;
  long value = strtol(word, &end, 10);
  *number = (int)value;
  return (isdigit((unsigned char)*word) && !*end && value >= least && value <= most) ||
         FAIL(r, "%s is '%s'; it must be a whole number from %d to %d", what, word, least, most);
}

static bool read_name(reader *r, const char *word, const char *what, const char *const *names,
                      int count, int *found) {
  *found = tl_find_name(names, count, word);
  return *found >= 0 ||
         FAIL(r, "'%s' is not %s; %s", word, what, tl_suggest(r->job->arena, names, count, word));
}

// `0-3:2` is the first four cores of the third row.
static bool read_cores(reader *r, const char *word, tl_core_box *box) {
  char *rest = tl_format(r->job->arena, "%s", word);
  for (int d = 0; d < r->machine->dimension_count; d++) {
    const tl_dimension *dimension = &r->machine->dimensions[d];
    char *high = strsep(&rest, ":");
    if (!high || (rest && d + 1 == r->machine->dimension_count))
      return FAIL(r, "cores take %d coordinates or ranges, such as 0-3:2, not '%s'",
                  r->machine->dimension_count, word);
    const char *low = strsep(&high, "-");
    if (!read_number(r, low, dimension->name, 0, dimension->size - 1, &box->low[d]) ||
        !read_number(r, high ? high : low, dimension->name, box->low[d], dimension->size - 1,
                     &box->high[d]))
      return false;
  }
  return true;
}

static bool read_place(reader *r, const char *word, tl_pattern_step *step) {
  step->place = !strncmp(word, "bank:", 5)    ? TL_AT_BANK
                : !strncmp(word, "pages:", 6) ? TL_AT_PAGES
                                              : TL_AT_CORES;
  if (step->place == TL_AT_CORES)
    return read_cores(r, word, &step->cores);
  const char *bank = strchr(word, ':') + 1;
  step->bank = TL_OWN_BANK;
  return !strcmp(bank, "own") ||
         read_number(r, bank, "the bank", 0, r->machine->offchip.bank_count - 1, &step->bank);
}

static bool check_multicast(reader *r, const tl_pattern_threads *threads,
                            const tl_pattern_step *step) {
  const tl_network *network = &r->machine->networks[threads->network];
  bool is_alone = true; // some sender is the box's only core
  for (int d = 0; d < r->machine->dimension_count; d++)
    is_alone &= step->cores.low[d] == step->cores.high[d] &&
                step->cores.low[d] >= threads->cores.low[d] &&
                step->cores.low[d] <= threads->cores.high[d];
  if (!network->multicast)
    return FAIL(r, "%s cannot multicast", network->name);
  return (step->place == TL_AT_CORES && !is_alone) || FAIL(r, "a multicast goes to other cores");
}

static bool read_step(reader *r, tl_pattern_threads *threads, tl_pattern_verb verb) {
  tl_pattern_step *step =
      TL_APPEND(r->job->arena, threads->steps, (tl_pattern_step){verb, .unknown = -1});
  if (verb == TL_PATTERN_BARRIER)
    return true;
  const char *word = next_word(r);
  if (verb < TL_PATTERN_PACE)
    return read_number(r, word, "the count", 1, LARGEST_COUNT, &step->count) &&
           read_number(r, next_word(r), "the size", 1, LARGEST_BYTES, &step->bytes) &&
           read_place(r, next_word(r), step) &&
           (verb < TL_PATTERN_MULTICAST || check_multicast(r, threads, step));
  if (!read_number(r, word, "the number of cycles", 0, LARGEST_COUNT, &step->count))
    return false;
  const char *name = next_word(r);
  if (*name) {
    step->unknown = tl_find_unknown(r->job->arena, r->unknowns, name);
    r->unknowns->items[step->unknown].guess_cycles = step->count;
  }
  return true;
}

static bool read_threads(reader *r) {
  const tl_machine *machine = r->machine;
  const char *movers[TL_MAX_MOVERS], *networks[TL_MAX_NETWORKS];
  for (int i = 0; i < machine->mover_count; i++)
    movers[i] = machine->movers[i].name;
  for (int i = 0; i < machine->network_count; i++)
    networks[i] = machine->networks[i].name;
  tl_pattern_threads *added =
      TL_APPEND(r->job->arena, r->pattern->threads, (tl_pattern_threads){0});
  if (!read_cores(r, next_word(r), &added->cores) ||
      !read_name(r, next_word(r), "a mover", movers, machine->mover_count, &added->mover))
    return false;
  const char *network = next_word(r);
  added->network = machine->movers[added->mover].network;
  return !*network ||
         read_name(r, network, "a network", networks, machine->network_count, &added->network);
}

static bool read_statement(reader *r) {
  enum { ON = TL_PATTERN_STAGGER + 1, MEDIAN };
  static const char *const verbs[] = {"read", "write",   "multicast", "linked", "barrier",
                                      "pace", "stagger", "on",        "median"};
  tl_transfer_pattern *pattern = r->pattern;
  int verb;
  if (!read_name(r, next_word(r), "a statement", verbs, TL_LENGTH(verbs), &verb))
    return false;
  if (verb < ON && !pattern->threads.count)
    return FAIL(r, "say first who does it, as in `on 0:0 %s`", r->machine->movers[0].name);
  pattern->takes_median |= verb == MEDIAN;
  if (verb == ON
          ? !read_threads(r)
          : verb < ON && !read_step(r, &pattern->threads.items[pattern->threads.count - 1], verb))
    return false;
  const char *extra = next_word(r);
  return !*extra || FAIL(r, "'%s' is one word too many; statements are separated by |", extra);
}

bool tl_transfer_pattern_read(tl_job *job, tl_location location, const tl_machine *machine,
                              const char *text, tl_unknowns *unknowns,
                              tl_transfer_pattern *pattern) {
  *pattern = (tl_transfer_pattern){0};
  if (machine->is_single_threaded)
    return TL_FAIL(job, location, "patterns are for cores whose movers are threads, unlike %s's",
                   machine->name);
  reader r = {job, location, machine, unknowns, pattern};
  for (char *rest = tl_format(job->arena, "%s", text); rest;) {
    r.rest = strsep(&rest, "|\n");
    r.rest += strspn(r.rest, " \t");
    size_t length = strlen(r.rest);
    while (length && isspace((unsigned char)r.rest[length - 1]))
      length--;
    r.statement = tl_copy_string(job->arena, r.rest, length);
    if (length && !read_statement(&r))
      return false;
  }
  return pattern->threads.count || TL_FAIL(job, location, "the pattern does nothing");
}
