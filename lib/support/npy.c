#include "support/npy.h"

#include "support/integer.h"
#include "support/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char magic[] = "\x93NUMPY";
enum { MAGIC_BYTES = sizeof magic - 1, HEADER_ALIGNMENT = 64 };

static const char *const codes[TL_DTYPE_COUNT] = {
    [TL_I1] = "b1",  [TL_I8] = "i1",   [TL_I16] = "i2",  [TL_I32] = "i4",
    [TL_I64] = "i8", [TL_FP16] = "f2", [TL_FP32] = "f4", [TL_FP64] = "f8"};

// The header is a Python dictionary. Returns where the value of `key` starts, or "".
static const char *find_value(const char *header, const char *key) {
  const char *at = strstr(header, key);
  at = at ? strchr(at, ':') : NULL;
  return at ? at + 1 + strspn(at + 1, " ") : "";
}

static int count_keys(const char *header) {
  int count = 0;
  for (; *header; header++)
    count += *header == ':';
  return count;
}

static bool parse_type(const char *text, tl_array *array, bool *big_endian) {
  if (strlen(text) < strlen("'<f4'") || text[4] != text[0] || !strchr("<>|=", text[1]))
    return false;
  *big_endian = text[1] == '>';
  array->is_unsigned = text[2] == 'u';
  array->is_raw = text[2] == 'V' || !strncmp(text + 2, "f1", 2);
  char code[] = {array->is_unsigned || array->is_raw ? 'i' : text[2], text[3], '\0'};
  for (array->type = 0; array->type < TL_DTYPE_COUNT; array->type++)
    if (codes[array->type] && !strcmp(codes[array->type], code))
      return true;
  return false;
}

static bool parse_shape(const char *text, tl_array *array) {
  if (*text++ != '(')
    return false;
  while (*(text += strspn(text, ", L")) != ')') {
    char *end;
    if (!isdigit((unsigned char)*text) || array->rank == TL_MAX_RANK)
      return false;
    array->shape[array->rank++] = strtoll(text, &end, 10);
    text = end;
  }
  return true;
}

// The position in column-major order of the element at `index` in row-major order.
static int64_t column_major_index(const tl_array *array, int64_t index) {
  int64_t position = 0;
  for (int d = array->rank - 1; d >= 0; index /= array->shape[d--])
    position = position * array->shape[d] + index % array->shape[d];
  return position;
}

static void reorder(tl_array *array, int64_t count, bool column_major, bool big_endian, char *to) {
  int64_t size = tl_dtype_bytes(array->type, 1);
  for (int64_t i = 0; i < count; i++) {
    const char *from = array->data;
    from += size * (column_major ? column_major_index(array, i) : i);
    for (int64_t byte = 0; byte < size; byte++)
      to[i * size + byte] = from[big_endian ? size - 1 - byte : byte];
  }
  array->data = to;
}

static bool find_header(tl_job *job, const tl_file *file, const char **header, size_t *end) {
  const unsigned char *bytes = (const unsigned char *)file->data;
  tl_location location = {file->name};
  if (file->size_bytes < MAGIC_BYTES + 6 || memcmp(bytes, magic, MAGIC_BYTES) != 0)
    return TL_FAIL(job, location, "this is not a .npy file; save one array with numpy.save");
  int version = bytes[MAGIC_BYTES], length_bytes = version == 1 ? 2 : 4;
  if (version < 1 || version > 3)
    return TL_FAIL(job, location, "this .npy file is of version %d; 1 to 3 can be read", version);
  size_t start = MAGIC_BYTES + 2 + length_bytes, length = 0;
  for (int i = 1; i <= length_bytes; i++)
    length = length << 8 | bytes[start - i];
  if (length > file->size_bytes - start)
    return TL_FAIL(job, location, "the file ends within its header");
  *header = tl_copy_string(job->arena, file->data + start, length);
  *end = start + length;
  return true;
}

bool tl_npy_parse(tl_job *job, const tl_file *file, tl_array *array) {
  tl_location location = {file->name};
  const char *header = "";
  size_t start = 0;
  bool big_endian = false;
  if (!find_header(job, file, &header, &start))
    return false;
  *array = (tl_array){.data = file->data + start};
  if (!parse_type(find_value(header, "descr"), array, &big_endian))
    return TL_FAIL(job, location,
                   "the array must hold booleans, integers, or floats of 16 to 64 bits");
  const char *order = find_value(header, "fortran_order");
  bool column_major = !strncmp(order, "True", strlen("True"));
  if (!parse_shape(find_value(header, "shape"), array) ||
      (!column_major && strncmp(order, "False", strlen("False")) != 0))
    return TL_FAIL(job, location, "the header must give an order and at most %d dimensions",
                   TL_MAX_RANK);
  if (count_keys(header) != 3)
    return TL_FAIL(job, location,
                   "the header may hold only descr, fortran_order and shape, once each");
  int64_t count = 1;
  for (int d = 0; d < array->rank; d++)
    count = tl_multiply(count, array->shape[d]);
  int64_t size_bytes = tl_dtype_bytes(array->type, count);
  if (count > TL_MAX_ELEMENTS)
    return TL_FAIL(job, location, "the array is too large: a tensor may span 2^40 elements");
  if ((size_t)size_bytes != file->size_bytes - start)
    return TL_FAIL(job, location, "the header promises %lld bytes of data, but the file has %zu",
                   (long long)size_bytes, file->size_bytes - start);
  if (!column_major && !big_endian)
    return true;
  char *reordered = tl_arena_try_allocate(job->arena, size_bytes);
  if (!reordered)
    return TL_FAIL(job, location, "there is not enough memory to reorder this array");
  reorder(array, count, column_major, big_endian, reordered);
  return true;
}

tl_file tl_npy_header(tl_arena *arena, const tl_array *array) {
  const char *code = codes[array->type];
  tl_text text = {arena};
  tl_text_append(&text, magic, MAGIC_BYTES);
  tl_text_append(&text, "\1\0\0\0", 4);
  size_t start = text.length;
  tl_text_print(&text, "{'descr': '%c%c%c', 'fortran_order': False, 'shape': (",
                code[1] == '1' ? '|' : '<', array->is_unsigned ? 'u' : code[0], code[1]);
  for (int d = 0; d < array->rank; d++)
    tl_text_print(&text, "%lld,", (long long)array->shape[d]);
  tl_text_print(&text, ")}");
  tl_text_print(&text, "%*s\n", (int)(HEADER_ALIGNMENT - 1 - text.length % HEADER_ALIGNMENT), "");
  text.data[start - 2] = (char)(text.length - start);
  text.data[start - 1] = (char)((text.length - start) >> 8);
  return (tl_file){NULL, text.data, text.length};
}
