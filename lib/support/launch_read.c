// Reads a launch file and the flags that add to it. A flag is turned into the JSON it stands for.
#include "support/encoding.h"
#include "support/input.h"
#include "support/integer.h"
#include "support/launch_given.h"
#include "support/number.h"
#include "support/text.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>

enum { LAUNCH_VERSION = 1, MAX_ARGUMENTS = 8192 };
#define BLANKS " \t\n"

typedef struct {
  tl_job *job;
  const char *path, *text; // NULL while reading flags
  tl_given_launch *given;
} reader;

// Jansson keeps no positions, so each value carries where its key and its own text start.
typedef struct {
  json_t *value;
  const char *key, *start, *text;
} node;

static tl_location locate(const reader *r, node at) {
  return at.start ? tl_locate_in_text(r->path, r->text, at.start) : TL_NOWHERE;
}

// Moves past the next `stop` that is outside strings and brackets. The text is valid JSON.
static const char *skip_past(const char *at, char stop) {
  for (int depth = 0; *at && (depth || *at != stop); at++) {
    depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
    if (*at == '"')
      for (at++; *at != '"'; at++)
        at += *at == '\\';
  }
  return *at ? at + 1 + strspn(at + 1, BLANKS) : at;
}

// The members of an object or an array, in order.
static node *members_of(const reader *r, node parent, int *count) {
  bool keyed = json_is_object(parent.value);
  *count = (int)(keyed ? json_object_size(parent.value) : json_array_size(parent.value));
  node *members = TL_NEW_ARRAY(r->job->arena, node, *count);
  void *iterator = json_object_iter(parent.value);
  for (int i = 0; i < *count; i++, iterator = json_object_iter_next(parent.value, iterator)) {
    node *member = &members[i];
    member->value = keyed ? json_object_iter_value(iterator) : json_array_get(parent.value, i);
    member->key = json_object_iter_key(iterator);
    if (!parent.text)
      continue;
    member->start =
        i ? skip_past(member[-1].text, ',') : parent.text + 1 + strspn(parent.text + 1, BLANKS);
    member->text = keyed ? skip_past(member->start, ':') : member->start;
  }
  return members;
}

// Puts each member in the place that its key has among `keys`.
static bool sort_members(const reader *r, node parent, const char *const *keys, int key_count,
                         node *sorted) {
  int count;
  node *members = members_of(r, parent, &count);
  for (int i = 0; i < count; i++) {
    int place = tl_find_name(keys, key_count, members[i].key);
    if (place < 0)
      return TL_FAIL(r->job, locate(r, members[i]), "unknown key '%s'; expected %s", members[i].key,
                     tl_join_names(r->job->arena, keys, key_count));
    if (sorted[place].value)
      return TL_FAIL(r->job, locate(r, members[i]), "'%s' is given twice", keys[place]);
    sorted[place] = members[i];
  }
  return true;
}

// Strings are numbers too, since JSON has no other way to write "inf" or "nan".
static bool read_number(const json_t *value, tl_argument *scalar) {
  const char *text = json_string_value(value);
  char *end = NULL;
  scalar->type = TL_I64;
  if (json_is_integer(value) || json_is_boolean(value)) {
    scalar->integer = json_is_integer(value) ? json_integer_value(value) : json_is_true(value);
    scalar->real = (double)scalar->integer;
    return true;
  }
  if (!json_is_real(value) && !(text && *text))
    return false;
  scalar->real = text ? strtod(text, &end) : json_real_value(value);
  if (text && *end)
    return false;
  if (text) {
    errno = 0;
    scalar->integer = strtoll(text, &end, 10);
    if (!*end && !errno)
      return true;
  }
  if (fabs(scalar->real) <= 0x1p53 && scalar->real == floor(scalar->real))
    scalar->integer = (int64_t)scalar->real;
  else
    scalar->type = TL_FP64;
  return true;
}

static bool read_integer(const json_t *value, int64_t *integer) {
  tl_argument scalar = {0};
  bool ok = !json_is_boolean(value) && read_number(value, &scalar) && scalar.type == TL_I64;
  *integer = scalar.integer;
  return ok;
}

// A lone number stands for a list of one. Returns the length, or -1.
static int read_integers(const json_t *list, int64_t *values, int capacity, int64_t least) {
  size_t count = json_is_array(list) ? json_array_size(list) : 1;
  if (count > (size_t)capacity)
    return -1;
  for (size_t i = 0; i < count; i++)
    if (!read_integer(json_is_array(list) ? json_array_get(list, i) : list, &values[i]) ||
        values[i] < least)
      return -1;
  return (int)count;
}

static bool read_grid(const reader *r, node grid) {
  int64_t *sizes = r->given->grid;
  sizes[0] = sizes[1] = sizes[2] = 1;
  r->given->has_grid = true;
  r->given->grid_location = locate(r, grid);
  if (read_integers(grid.value, sizes, 3, 1) < 1 ||
      tl_max(sizes[0], tl_max(sizes[1], sizes[2])) > INT32_MAX ||
      tl_multiply(sizes[0] * sizes[1], sizes[2]) > TL_MAX_ELEMENTS)
    return TL_FAIL(r->job, locate(r, grid),
                   "the grid must be one to three whole numbers from 1 to 2^31 - 1, with at most "
                   "2^40 programs in all");
  return true;
}

// Also takes torch.float16 and the like. Unsigned types are the program's signless ones.
static bool read_dtype(const reader *r, node at, tl_dtype *type, bool *is_unsigned) {
  const char *text = json_is_string(at.value) ? json_string_value(at.value) : "";
  const char *name = strrchr(text, '.') ? strrchr(text, '.') + 1 : text;
  if (tl_dtype_parse(name, type))
    return true;
  *is_unsigned = *name == 'u' || *name == 'U';
  if (*is_unsigned &&
      (tl_dtype_parse(name + 1, type) ||
       tl_dtype_parse(tl_format(r->job->arena, "i%s", name + 1), type)) &&
      !tl_dtype_is_float(*type))
    return true;
  const char *names[TL_DTYPE_COUNT];
  for (int i = 0; i < TL_DTYPE_COUNT; i++)
    names[i] = tl_dtype_name(i);
  return TL_FAIL(r->job, locate(r, at), "unknown number type '%s'; expected %s", text,
                 tl_join_names(r->job->arena, names, TL_DTYPE_COUNT));
}

enum {
  DTYPE,
  SHAPE,
  STRIDES,
  OFFSET,
  BASE,
  STORE_AS,
  INIT,
  RANGE,
  VALUES,
  SHARDING,
  LOCAL,
  TENSOR_KEYS
};

static bool flatten_values(const json_t *value, const tl_argument *tensor, tl_text *bytes) {
  if (json_is_array(value)) {
    for (size_t i = 0; i < json_array_size(value); i++)
      if (!flatten_values(json_array_get(value, i), tensor, bytes))
        return false;
    return true;
  }
  tl_argument scalar = {0};
  char element[sizeof(int64_t)];
  if (!read_number(value, &scalar))
    return false;
  if (tl_dtype_is_float(tensor->type))
    tl_element_set_real(tensor->type, element, 0, scalar.real);
  else if (scalar.type == TL_I64 && tl_integer_fits(tensor->type, scalar.integer))
    tl_element_set_integer(tensor->type, element, 0, scalar.integer);
  else
    return false;
  tl_text_append(bytes, element, tl_dtype_bytes(tensor->type, 1));
  return true;
}

static bool read_values(const reader *r, node values, const tl_argument *tensor,
                        tl_initializer *initializer) {
  tl_text bytes = {r->job->arena};
  int64_t elements = tl_argument_elements(tensor);
  if (!flatten_values(values.value, tensor, &bytes) ||
      (int64_t)bytes.length != tl_dtype_bytes(tensor->type, elements))
    return TL_FAIL(r->job, locate(r, values), "'values' must list %lld numbers that fit %s",
                   (long long)elements, tl_dtype_name(tensor->type));
  initializer->values = bytes.data;
  return true;
}

static bool read_range(const reader *r, node range, tl_dtype type, tl_initializer *initializer) {
  tl_argument low = {0}, high = {0};
  if (json_array_size(range.value) != 2 || !read_number(json_array_get(range.value, 0), &low) ||
      !read_number(json_array_get(range.value, 1), &high) || !isfinite(high.real - low.real) ||
      low.real > high.real)
    return TL_FAIL(r->job, locate(r, range), "'range' must be [low, high], with low <= high");
  bool whole = initializer->kind == TL_INIT_RANDINT || !tl_dtype_is_float(type);
  if (whole && (low.type != TL_I64 || high.type != TL_I64 || low.integer == high.integer ||
                !tl_integer_fits(type, low.integer) || !tl_integer_fits(type, high.integer - 1)))
    return TL_FAIL(r->job, locate(r, range),
                   "'range' must be whole numbers [low, high] that fit %s; high is left out",
                   tl_dtype_name(type));
  initializer->low = low.real;
  initializer->high = high.real;
  return true;
}

static bool read_initializer(const reader *r, const node *fields, tl_argument *tensor) {
  static const char *const kinds[] = {"normal", "uniform", "randint", "values", "zeros", "ones"};
  node init = fields[INIT], range = fields[RANGE], values = fields[VALUES];
  if (!init.value && !range.value && !values.value)
    return true;
  int kind = values.value ? TL_INIT_VALUES : TL_INIT_UNIFORM;
  if (init.value)
    kind = json_is_string(init.value)
               ? tl_find_name(kinds, TL_LENGTH(kinds), json_string_value(init.value))
               : -1;
  if (kind < 0)
    return TL_FAIL(r->job, locate(r, init), "'init' must be %s",
                   tl_join_names(r->job->arena, kinds, TL_LENGTH(kinds)));
  bool ranged = kind == TL_INIT_UNIFORM || kind == TL_INIT_RANDINT;
  if (ranged != (range.value != NULL))
    return TL_FAIL(r->job, locate(r, ranged ? init : range),
                   "'range' goes with an 'init' of uniform or randint, and they need it");
  if ((kind == TL_INIT_VALUES) != (values.value != NULL))
    return TL_FAIL(r->job, locate(r, values.value ? values : init),
                   "'values' goes with an 'init' of values, which needs it");
  tl_initializer *initializer = TL_NEW(r->job->arena, tl_initializer);
  initializer->kind = kind;
  tensor->initializer = initializer;
  return ranged ? read_range(r, range, tensor->type, initializer)
                : !values.value || read_values(r, values, tensor, initializer);
}

static bool read_layout(const reader *r, const node *fields, tl_given_argument *given) {
  tl_argument *tensor = &given->value;
  tensor->rank = read_integers(fields[SHAPE].value, tensor->shape, TL_MAX_RANK, 1);
  if (tensor->rank < 0)
    return TL_FAIL(r->job, locate(r, fields[SHAPE]),
                   "a shape must be at most %d whole numbers, each at least 1", TL_MAX_RANK);
  given->has_strides = fields[STRIDES].value != NULL;
  if (given->has_strides && read_integers(fields[STRIDES].value, tensor->strides, TL_MAX_RANK,
                                          -TL_MAX_ELEMENTS) != tensor->rank)
    return TL_FAIL(r->job, locate(r, fields[STRIDES]),
                   "'strides' must be %d whole numbers of elements, one for each dimension",
                   tensor->rank);
  given->has_offset = fields[OFFSET].value != NULL;
  if (given->has_offset &&
      (!read_integer(fields[OFFSET].value, &tensor->offset) || tensor->offset < 0))
    return TL_FAIL(r->job, locate(r, fields[OFFSET]),
                   "'offset' must be a whole number of elements, at least 0");
  if (fields[BASE].value && !json_is_string(fields[BASE].value))
    return TL_FAIL(r->job, locate(r, fields[BASE]), "'base' must be another tensor's name");
  if (fields[BASE].value)
    given->base = tl_format(r->job->arena, "%s", json_string_value(fields[BASE].value));
  return true;
}

static bool add_cut(tl_text *text, const json_t *name, const char *separator) {
  const char *word = json_string_value(name);
  if (!word || !*word || strpbrk(word, "+,"))
    return false;
  tl_text_print(text, "%s%s", separator, word);
  return true;
}

static bool read_sharding(const reader *r, node at, tl_given_argument *given) {
  if (!at.value)
    return true;
  tl_text text = {r->job->arena};
  bool ok = json_is_array(at.value) && json_array_size(at.value) == (size_t)given->value.rank;
  for (size_t d = 0; ok && d < json_array_size(at.value); d++) {
    const json_t *cuts = json_array_get(at.value, d);
    tl_text_print(&text, "%s", d ? "," : "");
    ok = json_is_null(cuts) || json_is_array(cuts) || add_cut(&text, cuts, "");
    for (size_t i = 0; ok && i < json_array_size(cuts); i++)
      ok = add_cut(&text, json_array_get(cuts, i), i ? "+" : "");
  }
  given->sharding = tl_text_string(&text);
  return (ok && !given->base) ||
         TL_FAIL(r->job, locate(r, at),
                 "'sharding' belongs to a tensor without a base, and gives for each of its %d "
                 "dimensions null, a dimension of the slice, or a list of them",
                 given->value.rank);
}

static bool read_choice(const reader *r, node at, const char *const *names, int count,
                        int64_t *choice) {
  *choice = json_is_string(at.value) ? tl_find_name(names, count, json_string_value(at.value)) : -1;
  return *choice >= 0 || TL_FAIL(r->job, locate(r, at), "'%s' must be %s", at.key,
                                 tl_join_names(r->job->arena, names, count));
}

static bool read_local_home(const reader *r, node at, tl_given_argument *given) {
  enum { STRATEGY, CORES, ORIENTATION, SHARD, KEYS };
  static const char *const keys[KEYS] = {"strategy", "cores", "orientation", "shard"};
  node fields[KEYS] = {0};
  tl_local_home *home = &given->local;
  if (!at.value || json_is_null(at.value))
    return true;
  if (json_is_object(at.value) && !sort_members(r, at, keys, KEYS, fields))
    return false;
  if (!fields[STRATEGY].value || !fields[CORES].value || given->base)
    return TL_FAIL(r->job, locate(r, at),
                   "'local' belongs to a tensor without a base, and needs a strategy and cores, as "
                   "in {\"strategy\": \"block\", \"cores\": [8, 8]}");
  if (!read_choice(r, fields[STRATEGY], tl_local_cut_names, TL_CUT_COUNT - 1, &home->cut) ||
      (fields[ORIENTATION].value &&
       !read_choice(r, fields[ORIENTATION], tl_orientation_names, 2, &home->column_major)))
    return false;
  home->cut += TL_BY_HEIGHT;
  if (read_integers(fields[CORES].value, home->cores, 2, 1) != 2 ||
      tl_max(home->cores[0], home->cores[1]) > TL_MOST_HOLDERS)
    return TL_FAIL(r->job, locate(r, fields[CORES]), "'cores' must be [x, y], each from 1 to %d",
                   TL_MOST_HOLDERS);
  return !fields[SHARD].value ||
         (read_integers(fields[SHARD].value, home->shard, 2, 1) == 2 &&
          tl_max(home->shard[0], home->shard[1]) <= INT32_MAX) ||
         TL_FAIL(r->job, locate(r, fields[SHARD]),
                 "'shard' must be [rows, columns] of elements, each from 1 to 2^31 - 1");
}

static bool read_tensor(const reader *r, node at, tl_given_argument *given) {
  static const char *const keys[TENSOR_KEYS] = {"dtype",  "shape",    "strides", "offset",
                                                "base",   "store_as", "init",    "range",
                                                "values", "sharding", "local"};
  node fields[TENSOR_KEYS] = {0};
  tl_argument *tensor = &given->value;
  bool ignored;
  if (!sort_members(r, at, keys, TENSOR_KEYS, fields))
    return false;
  if (!fields[DTYPE].value || !fields[SHAPE].value)
    return TL_FAIL(
        r->job, tensor->location,
        "a tensor needs a dtype and a shape, as in {\"dtype\": \"fp16\", \"shape\": [128, 64]}");
  if (!read_dtype(r, fields[DTYPE], &tensor->type, &tensor->is_unsigned))
    return false;
  if (tl_dtype_is_block(tensor->type))
    return TL_FAIL(r->job, locate(r, fields[DTYPE]),
                   "%s is only a storage format: give the program's type as 'dtype', and add "
                   "\"store_as\": \"%s\"",
                   tl_dtype_name(tensor->type), tl_dtype_name(tensor->type));
  given->store_as = tensor->type;
  if (fields[STORE_AS].value && !read_dtype(r, fields[STORE_AS], &given->store_as, &ignored))
    return false;
  if (given->store_as != tensor->type &&
      !(tl_dtype_is_float(given->store_as) && tl_dtype_is_float(tensor->type)))
    return TL_FAIL(r->job, locate(r, fields[STORE_AS]),
                   "'store_as' can only change one floating-point format for another");
  return read_layout(r, fields, given) && read_sharding(r, fields[SHARDING], given) &&
         read_local_home(r, fields[LOCAL], given) && read_initializer(r, fields, tensor);
}

static bool read_argument(const reader *r, node at) {
  tl_arena *arena = r->job->arena;
  if (r->given->arguments.count == MAX_ARGUMENTS)
    return TL_FAIL(r->job, locate(r, at), "a launch may have at most %d arguments", MAX_ARGUMENTS);
  tl_given_argument given = {
      {at.key ? tl_format(arena, "%s", at.key) : NULL, .location = locate(r, at)}};
  if (json_is_null(at.value)) {
    given.value.kind = TL_ARGUMENT_NULL;
  } else if (json_is_object(at.value)) {
    given.value.kind = TL_ARGUMENT_TENSOR;
    if (!read_tensor(r, at, &given))
      return false;
  } else if (!read_number(at.value, &given.value)) {
    return TL_FAIL(r->job, locate(r, at), "argument '%s' must be a number, null, or a tensor as %s",
                   at.key ? at.key : tl_format(arena, "%d", r->given->arguments.count),
                   r->text ? "{\"dtype\": \"fp16\", \"shape\": [128, 64]}" : "fp16:128x64");
  }
  TL_EACH (earlier, r->given->arguments)
    if (at.key && earlier->value.name && !strcmp(earlier->value.name, at.key)) {
      *earlier = given;
      return true;
    }
  TL_APPEND(arena, r->given->arguments, given);
  return true;
}

static bool read_document(const reader *r, node root) {
  enum { VERSION, GRID, ARGS, KEYS };
  static const char *const keys[KEYS] = {"version", "grid", "args"};
  node fields[KEYS] = {0};
  int64_t version = 0;
  if (!json_is_object(root.value))
    return TL_FAIL(r->job, locate(r, root), "a launch is an object with 'grid' and 'args'");
  if (!sort_members(r, root, keys, KEYS, fields))
    return false;
  if (fields[VERSION].value &&
      (!read_integer(fields[VERSION].value, &version) || version != LAUNCH_VERSION))
    return TL_FAIL(r->job, locate(r, fields[VERSION]), "only launches of version %d can be read",
                   LAUNCH_VERSION);
  r->given->location = locate(r, fields[ARGS].value ? fields[ARGS] : root);
  if (fields[GRID].value && !read_grid(r, fields[GRID]))
    return false;
  if (fields[ARGS].value && !json_is_object(fields[ARGS].value) &&
      !json_is_array(fields[ARGS].value))
    return TL_FAIL(r->job, r->given->location, "'args' must be an object, or a list in order");
  int count;
  node *arguments = members_of(r, fields[ARGS], &count);
  for (int i = 0; i < count; i++)
    if (!read_argument(r, arguments[i]))
      return false;
  return true;
}

// Python writes infinities as words that JSON lacks. Strings of the same length replace them.
static const char *quote_infinities(tl_arena *arena, const char *text) {
  static const char word[] = "Infinity", *const padded[] = {"\"inf\"   ", "\"-inf\"   "};
  const size_t length = sizeof word - 1;
  char *copy = tl_format(arena, "%s", text);
  bool in_string = false;
  for (char *at = copy; *at; at++) {
    bool negative = *at == '-';
    if (!in_string && !strncmp(at + negative, word, length))
      memcpy(at, padded[negative], length + negative);
    in_string ^= *at == '"';
    at += in_string && *at == '\\' && at[1];
  }
  return copy;
}

static bool read_launch_file(reader r) {
  json_error_t error;
  if (!tl_read_input_text(r.job, r.path, TL_INPUT_LAUNCH, &r.text))
    return false;
  r.text = quote_infinities(r.job->arena, r.text);
  json_t *root = json_loads(r.text, JSON_REJECT_DUPLICATES, &error);
  if (!root)
    return TL_FAIL(r.job, (tl_location){r.path, error.line, error.column},
                   "the launch is not valid JSON: %s (JSON has no comments or trailing commas, and "
                   "NaN is written \"nan\")",
                   error.text);
  const char *start = r.text + strspn(r.text, BLANKS);
  bool ok = read_document(&r, (node){root, NULL, start, start});
  json_decref(root);
  return ok;
}

// "32,32" or "32x32", as a list of strings.
static json_t *split_sizes(const char *text) {
  json_t *list = json_array();
  for (size_t length; *text; text += length + (text[length] && text[length + 1])) {
    length = strcspn(text + 1, ",xX") + 1;
    json_array_append_new(list, json_stringn_nocheck(text, length));
  }
  return list;
}

static json_t *flag_value(const char *text) {
  json_t *value = json_loads(text, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, NULL);
  const char *colon = strchr(text, ':');
  if (value || !colon || *text == '{')
    return value ? value : json_string_nocheck(text);
  return json_pack("{s:o, s:o}", "dtype", json_stringn_nocheck(text, colon - text), "shape",
                   split_sizes(colon + 1));
}

static bool read_argument_flag(const reader *r, const char *text) {
  const char *equals = strchr(text, '=');
  node at = {flag_value(equals ? equals + 1 : text),
             equals ? tl_copy_string(r->job->arena, text, equals - text) : NULL};
  bool ok = equals || !json_is_string(at.value) || read_number(at.value, &(tl_argument){0})
                ? read_argument(r, at)
                : TL_FAIL_USAGE(r->job, "--arg takes NAME=VALUE, as in M=4096, not '%s'", text);
  json_decref(at.value);
  return ok;
}

bool tl_launch_read(tl_job *job, const tl_launch_request *request, tl_given_launch *given) {
  *given = (tl_given_launch){.grid = {1, 1, 1}};
  if (request->path && !read_launch_file((reader){job, request->path, NULL, given}))
    return false;
  reader flags = {job, .given = given};
  TL_EACH (text, request->arguments)
    if (!read_argument_flag(&flags, *text))
      return false;
  if (!request->grid)
    return true;
  node grid = {split_sizes(request->grid)};
  bool ok = read_grid(&flags, grid);
  json_decref(grid.value);
  return ok;
}
