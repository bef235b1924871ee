#include "hw/slices.h"

#include "machine/routes.h"
#include "support/integer.h"
#include "support/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SIDES = TL_MAX_DIMENSIONS - 1 };

typedef struct {
  int rank;
  int64_t sides[MOST_SIDES];
} shape;

// The shapes that a chip comes in.
typedef struct {
  TL_LIST(shape) listed;
  int64_t wrap_side, cube_side, pod_chips;
} catalogue;

// Reads "2x4", and returns where it ends; NULL if there is none.
static const char *read_shape(const char *text, shape *read) {
  *read = (shape){0};
  for (char *end; isdigit((unsigned char)*text) && read->rank < MOST_SIDES; text = end + 1) {
    read->sides[read->rank++] = tl_min(strtoll(text, &end, 10), INT16_MAX);
    if (*end != 'x')
      return read->rank > 1 ? end : NULL;
  }
  return NULL;
}

static const char *spell(tl_arena *arena, shape of) {
  tl_text text = {arena};
  for (int i = 0; i < of.rank; i++)
    tl_text_print(&text, "%s%" PRId64, i ? "x" : "", of.sides[i]);
  return tl_text_string(&text);
}

static int64_t chips_of(shape of) {
  int64_t chips = 1;
  for (int i = 0; i < of.rank; i++)
    chips *= of.sides[i];
  return chips;
}

static int ascending(const void *a, const void *b) {
  return (int)(*(const int64_t *)a - *(const int64_t *)b);
}

// A shape may be turned any way round. A different number of chips counts for most.
static double distance(shape a, shape b) {
  qsort(a.sides, a.rank, sizeof *a.sides, ascending);
  qsort(b.sides, b.rank, sizeof *b.sides, ascending);
  double sum = 4 * fabs(log((double)tl_max(chips_of(a), 1) / (double)chips_of(b)));
  for (int i = 0; i < MOST_SIDES; i++)
    sum += fabs(log((double)tl_max(a.sides[i], 1) / (double)tl_max(b.sides[i], 1)));
  return sum + (a.rank != b.rank || !chips_of(a));
}

const char *tl_chip_of_slice(tl_arena *arena, const char *name) {
  const char *dash = strrchr(name, '-');
  shape wanted;
  const char *end = dash && dash > name ? read_shape(dash + 1, &wanted) : NULL;
  return end && !*end ? tl_copy_string(arena, name, dash - name) : NULL;
}

static bool read_count(tl_job *job, const tl_part *part, const char *name, int64_t *count) {
  double number;
  if (!tl_part_number(job, part, name, 1, &number))
    return false;
  *count = (int64_t)number;
  return true;
}

static bool read_catalogue(tl_job *job, const tl_part *part, catalogue *read) {
  tl_field_value shapes = tl_part_value(part, "shapes");
  for (const char *at = shapes.text; *(at += strspn(at, " "));) {
    shape one;
    at = read_shape(at, &one);
    if (!at || !chips_of(one))
      return TL_FAIL(job, shapes.location, "slices.shapes is '%s'; list shapes, such as 2x2 2x4",
                     shapes.text);
    TL_APPEND(job->arena, read->listed, one);
  }
  return read_count(job, part, "wrap_side", &read->wrap_side) &&
         read_count(job, part, "cube_side", &read->cube_side) &&
         read_count(job, part, "pod", &read->pod_chips);
}

static shape nearest_shape(const catalogue *shapes, shape wanted, bool *is_cubes) {
  shape best = {2, {1, 1}};
  TL_EACH (listed, shapes->listed)
    if (distance(wanted, *listed) < distance(wanted, best))
      best = *listed;
  int64_t cube = shapes->cube_side;
  for (int64_t x = cube; cube && x * x * x <= shapes->pod_chips; x += cube)
    for (int64_t y = x; x * y * y <= shapes->pod_chips; y += cube)
      for (int64_t z = y; x * y * z <= shapes->pod_chips && z <= TL_MAX_EXTENT; z += cube)
        if (distance(wanted, (shape){3, {x, y, z}}) < distance(wanted, best)) {
          best = (shape){3, {x, y, z}};
          *is_cubes = true;
        }
  return best;
}

static void add_part(tl_arena *arena, tl_description *slice, tl_part_kind kind, const char *name,
                     tl_location location) {
  TL_APPEND(
      arena, slice->parts,
      (tl_part){kind, name, location,
                .values = TL_NEW_ARRAY(arena, tl_field_value, tl_part_schemas[kind].field_count)});
}

// Of the part that was added last.
static void set(tl_description *slice, const char *field, const char *text) {
  tl_part *part = &slice->parts.items[slice->parts.count - 1];
  part->values[tl_find_field(part->kind, field)] = (tl_field_value){text, part->location};
}

// A side wraps by a link each way between its ends.
static void add_parts(tl_arena *arena, const tl_part *rules, shape sides, unsigned wrapping,
                      tl_description *slice) {
  static const char *const names[MOST_SIDES] = {"x", "y", "z"};
  tl_text links = {arena};
  for (int i = 0; i < sides.rank; i++) {
    int64_t last = sides.sides[i] - 1;
    add_part(arena, slice, TL_PART_DIMENSION, names[i], rules->location);
    set(slice, "cores", tl_format(arena, "%" PRId64, sides.sides[i]));
    set(slice, "spans_chips", "true");
    tl_text_print(&links, "%s%s+1 %s-1", i ? " " : "", names[i], names[i]);
    if (wrapping >> i & 1 && last > 1)
      tl_text_print(&links, " %s-%" PRId64 " %s+%" PRId64, names[i], last, names[i], last);
  }
  add_part(arena, slice, TL_PART_NETWORK, "ici", rules->location);
  set(slice, "links", links.data);
  set(slice, "wrap", "false");
  set(slice, "link_bandwidth", tl_part_value(rules, "link_bandwidth").text);
  set(slice, "hop_latency", tl_part_value(rules, "hop_latency").text);
  // The latency is all in the hops, and the sizes only set how finely transfers share a link.
  set(slice, "latency", "0");
  set(slice, "flit", "32");
  set(slice, "packet", "64 KiB");
  add_part(arena, slice, TL_PART_SLICES, rules->name, rules->location);
  slice->parts.items[slice->parts.count - 1].is_removal = true;
}

bool tl_describe_slice(tl_job *job, const tl_description *chip, tl_field_value name,
                       tl_description *slice) {
  const tl_part *rules = NULL;
  TL_EACH (part, chip->parts)
    rules = part->kind == TL_PART_SLICES ? part : rules;
  if (!rules)
    return TL_FAIL(job, name.location, "there is no '%s': %s has no <slices>", name.text,
                   chip->name);
  catalogue shapes = {0};
  if (!tl_check_fields(job, rules, true) || !read_catalogue(job, rules, &shapes))
    return false;
  shape wanted;
  read_shape(strrchr(name.text, '-') + 1, &wanted);
  bool is_cubes = false;
  shape nearest = nearest_shape(&shapes, wanted, &is_cubes);
  if (distance(wanted, nearest) > 0)
    return TL_FAIL(job, name.location, "%s does not come in a slice of %s; the nearest is %s-%s",
                   chip->name, strrchr(name.text, '-') + 1, chip->name, spell(job->arena, nearest));
  unsigned wrapping = 0;
  for (int i = 0; i < wanted.rank; i++)
    wrapping |= (unsigned)(is_cubes || wanted.sides[i] == shapes.wrap_side) << i;
  slice->name = tl_format(job->arena, "%s-%s", chip->name, spell(job->arena, wanted));
  add_parts(job->arena, rules, wanted, wrapping, slice);
  return true;
}
