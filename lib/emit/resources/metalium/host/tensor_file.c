#include "tensor_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PREAMBLE_BYTES = 10, HEADER_BYTES = 256 - PREAMBLE_BYTES, BATCH_ELEMENTS = 4096 };

static const char magic[] = "\x93NUMPY\x01\x00";

static const char *const type_codes[TL_ENCODING_COUNT] = {
    [TL_AS_I1] = "'|b1'",  [TL_AS_I8] = "'|i1'",   [TL_AS_I16] = "'<i2'",  [TL_AS_I32] = "'<i4'",
    [TL_AS_I64] = "'<i8'", [TL_AS_FP16] = "'<f2'", [TL_AS_FP32] = "'<f4'", [TL_AS_FP64] = "'<f8'"};

// A layout of one row converts between types and does nothing else.
static void convert(tl_encoding source, const void *from, tl_encoding target, void *to,
                    int64_t count) {
  tl_layout row = {.host = source,
                   .device = target,
                   .elements = count,
                   .batches = 1,
                   .rows = 1,
                   .columns = count,
                   .page_bytes = count * tl_encoding_bytes(target)};
  tl_layout_to_device(&row, from, to, 0);
}

static int64_t batch_at(const tl_layout *layout, int64_t first) {
  return layout->elements - first < BATCH_ELEMENTS ? layout->elements - first : BATCH_ELEMENTS;
}

static double count_elements(const char *shape) {
  double elements = 1;
  for (char *end = (char *)shape; *end && *end != ')';)
    if (*end >= '0' && *end <= '9')
      elements *= (double)strtoull(end, &end, 10);
    else
      end++;
  return elements;
}

// The next two return what went wrong, or NULL.
static const char *read_header(FILE *file, int64_t elements, tl_encoding *type) {
  unsigned char preamble[PREAMBLE_BYTES];
  char header[UINT16_MAX + 1] = "";
  if (!fread(preamble, sizeof preamble, 1, file) || memcmp(preamble, magic, sizeof magic - 1) ||
      !fread(header, preamble[8] | preamble[9] << 8, 1, file) || !strchr(header, '('))
    return "this is not a .npy file of version 1.0";
  if (!strstr(header, "'fortran_order': False"))
    return "the array is not in C order; save numpy.ascontiguousarray of it";
  if (count_elements(strchr(header, '(')) != (double)elements)
    return "the array's size is not the one in manifest.json";
  for (*type = 0; *type < TL_ENCODING_COUNT; ++*type)
    if (type_codes[*type] && strstr(header, type_codes[*type]))
      return NULL;
  return "the array must hold little-endian floats, signed integers or booleans";
}

static const char *read_array(FILE *file, const tl_layout *layout, char *values) {
  tl_encoding type;
  const char *problem = read_header(file, layout->elements, &type);
  for (int64_t first = 0; !problem && first < layout->elements; first += BATCH_ELEMENTS) {
    uint64_t batch[BATCH_ELEMENTS];
    int64_t count = batch_at(layout, first);
    if (!fread(batch, count * tl_encoding_bytes(type), 1, file))
      return "the file ends early";
    convert(type, batch, layout->host, values + first * tl_encoding_bytes(layout->host), count);
  }
  return problem;
}

static void write_array(FILE *file, const tl_host_storage *storage, const char *values) {
  const tl_layout *layout = &storage->layout;
  tl_encoding type = type_codes[layout->host] ? layout->host : TL_AS_FP32;
  char header[HEADER_BYTES];
  int length =
      sprintf(header, "{'descr': %s, 'fortran_order': False, 'shape': (", type_codes[type]);
  for (int i = 0; i < storage->rank; i++)
    length += sprintf(header + length, "%" PRId64 ",", storage->shape[i]);
  strcpy(header + length, ")}");
  fwrite(magic, sizeof magic - 1, 1, file);
  fprintf(file, "%c%c%-*s\n", HEADER_BYTES, 0, HEADER_BYTES - 1, header);
  for (int64_t first = 0; first < layout->elements; first += BATCH_ELEMENTS) {
    uint64_t batch[BATCH_ELEMENTS];
    int64_t count = batch_at(layout, first);
    convert(layout->host, values + first * tl_encoding_bytes(layout->host), type, batch, count);
    fwrite(batch, tl_encoding_bytes(type), count, file);
  }
}

static bool finish(const char *path, FILE *file, const char *problem) {
  if (problem)
    fprintf(stderr, "%s: error: %s\n", path, problem);
  if (file)
    fclose(file);
  return !problem;
}

bool tl_host_load_tensor(const char *path, bool raw, const tl_host_storage *storage, void *values) {
  FILE *file = fopen(path, "rb");
  if (!file)
    return finish(path, file, strerror(errno));
  if (!raw)
    return finish(path, file, read_array(file, &storage->layout, values));
  size_t count = storage->layout.elements;
  bool whole = fread(values, tl_encoding_bytes(storage->layout.host), count, file) == count;
  return finish(path, file, whole ? NULL : "the file ends early");
}

// The file is replaced only by a whole one.
bool tl_host_save_tensor(const char *path, bool raw, const tl_host_storage *storage,
                         const void *values) {
  char draft[FILENAME_MAX + sizeof ".part"];
  snprintf(draft, sizeof draft, "%s.part", path);
  FILE *file = fopen(draft, "wb");
  if (file && raw)
    fwrite(values, tl_encoding_bytes(storage->layout.host), storage->layout.elements, file);
  else if (file)
    write_array(file, storage, values);
  bool is_saved = file && !fflush(file) && !ferror(file) && !rename(draft, path);
  const char *problem = is_saved ? NULL : strerror(errno);
  if (file && problem)
    remove(draft);
  return finish(path, file, problem);
}
