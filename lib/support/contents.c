#include "support/contents.h"

#include "support/integer.h"
#include "support/npy.h"
#include "support/number.h"
#include "support/random.h"
#include "support/text.h"

#include <errno.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

static bool allocate(tl_job *job, const char *name, int64_t size_bytes, void **memory) {
  *memory = tl_arena_try_allocate(job->arena, size_bytes);
  return *memory || TL_FAIL(job, TL_NOWHERE,
                            "there is not enough memory for the %s of '%s'; use smaller tensors, "
                            "or --timing-only",
                            tl_format_bytes(job->arena, (double)size_bytes), name);
}

static int64_t storage_bytes(const tl_storage *storage) {
  return tl_dtype_bytes(storage->type, storage->elements);
}

// The system grants more memory than it has, and kills the process that then touches it.
static bool allocate_storages(tl_job *job, const tl_launch *launch, const bool *wanted,
                              tl_contents *contents) {
  int64_t total_bytes = 0, memory_bytes = tl_multiply(sysconf(_SC_PHYS_PAGES), getpagesize());
  for (int i = 0; i < launch->storages.count; i++)
    if (!wanted || wanted[i])
      total_bytes = tl_add(total_bytes, storage_bytes(&launch->storages.items[i]));
  if (total_bytes > memory_bytes / 2)
    return TL_FAIL(job, TL_NOWHERE,
                   "the tensors take %s, over half of this computer's memory; use smaller ones, "
                   "or --timing-only",
                   tl_format_bytes(job->arena, (double)total_bytes));
  contents->data = TL_NEW_ARRAY(job->arena, void *, launch->storages.count);
  for (int i = 0; i < launch->storages.count; i++) {
    const tl_storage *storage = &launch->storages.items[i];
    if ((!wanted || wanted[i]) &&
        !allocate(job, storage->name, storage_bytes(storage), &contents->data[i]))
      return false;
  }
  return true;
}

// Each tensor has its own stream, so it does not depend on which others are made.
static uint64_t stream_for(uint64_t seed, const char *name) {
  for (; *name; name++)
    seed = tl_next_random(&seed) + (unsigned char)*name;
  return seed;
}

static void make_up_normals(const tl_argument *tensor, uint64_t state, char *storage) {
  float normals[TL_NORMAL_BATCH];
  int64_t count = tl_argument_elements(tensor), size = tl_dtype_bytes(tensor->type, 1);
  for (int64_t first = 0; first < count; first += TL_NORMAL_BATCH) {
    tl_draw_normals(&state, normals);
    int64_t made = tl_min(count - first, TL_NORMAL_BATCH);
    int64_t run = tl_argument_is_dense(tensor) ? made : 1;
    for (int64_t i = 0; i < made; i += run)
      tl_convert_elements(tensor->type, storage + tl_argument_position(tensor, first + i) * size,
                          TL_FP32, normals + i, run);
  }
}

static double draw(const tl_initializer *initializer, bool whole, uint64_t *state) {
  uint64_t bits = tl_next_random(state);
  if (initializer->kind == TL_INIT_ZEROS || initializer->kind == TL_INIT_ONES)
    return initializer->kind == TL_INIT_ONES;
  double above = (initializer->high - initializer->low) * (double)(bits >> 11) * 0x1p-53;
  if (whole || initializer->kind == TL_INIT_RANDINT)
    return initializer->low + floor(above);
  return initializer->low + (float)above;
}

// Integers are often indices, so by default they are the ones most likely to be in range.
static void make_up(const tl_argument *tensor, uint64_t seed, void *storage) {
  static const tl_initializer normal = {TL_INIT_NORMAL}, bit = {TL_INIT_RANDINT, 0, 2};
  bool whole = !tl_dtype_is_float(tensor->type), dense = tl_argument_is_dense(tensor);
  const tl_initializer *initializer = tensor->initializer ? tensor->initializer
                                      : whole             ? &bit
                                                          : &normal;
  uint64_t state = stream_for(seed, tensor->name);
  if (initializer->kind == TL_INIT_NORMAL) {
    make_up_normals(tensor, state, storage);
    return;
  }
  int64_t count = tl_argument_elements(tensor), size = tl_dtype_bytes(tensor->type, 1);
  for (int64_t i = 0; i < count; i++) {
    int64_t position = dense ? tensor->offset + i : tl_argument_position(tensor, i);
    if (initializer->kind == TL_INIT_VALUES)
      memcpy((char *)storage + position * size, (const char *)initializer->values + i * size, size);
    else if (whole)
      tl_element_set_integer(tensor->type, storage, position,
                             (int64_t)tl_real_to_bits(TL_I64, draw(initializer, whole, &state)));
    else
      tl_element_set_real(tensor->type, storage, position, draw(initializer, whole, &state));
  }
}

static bool check_array(tl_job *job, const char *path, const tl_array *array,
                        const tl_argument *tensor) {
  tl_location location = {path};
  if (array->rank != tensor->rank ||
      memcmp(array->shape, tensor->shape, tensor->rank * sizeof(int64_t)) != 0)
    return TL_FAIL(job, location, "the array's shape is %s, but '%s' is %s in the launch",
                   tl_format_shape(job->arena, array->shape, array->rank), tensor->name,
                   tl_format_shape(job->arena, tensor->shape, tensor->rank));
  // Integers may be the bit patterns of floats, or their values: that is not guessed.
  if (array->is_raw ? tl_dtype_bytes(array->type, 1) != tl_dtype_bytes(tensor->type, 1)
                    : tl_dtype_is_float(array->type) != tl_dtype_is_float(tensor->type))
    return TL_FAIL(job, location, "the array holds %s, but '%s' is %s; save it as %s",
                   array->is_raw ? "raw bytes" : tl_dtype_name(array->type), tensor->name,
                   tl_dtype_name(tensor->type),
                   tl_dtype_is_float(tensor->type) ? "floats" : "integers");
  return true;
}

static bool store_integers(tl_job *job, const char *path, const tl_array *array,
                           const tl_argument *tensor, void *storage) {
  for (int64_t i = 0; i < tl_argument_elements(tensor); i++) {
    int64_t value = tl_element_integer(array->type, array->data, i);
    if (array->is_unsigned)
      value = (int64_t)tl_integer_to_bits(array->type, value);
    if ((array->is_unsigned && value < 0) || !tl_integer_fits(tensor->type, value))
      return TL_FAIL(job, (tl_location){path}, "the value %s does not fit '%s', which is %s",
                     tl_format(job->arena, array->is_unsigned ? "%llu" : "%lld", (long long)value),
                     tensor->name, tl_dtype_name(tensor->type));
    tl_element_set_integer(tensor->type, storage, tl_argument_position(tensor, i), value);
  }
  return true;
}

static bool store_array(tl_job *job, const char *path, const tl_array *array,
                        const tl_argument *tensor, char *storage) {
  tl_dtype type = array->is_raw ? tensor->type : array->type;
  if (type != tensor->type && !tl_dtype_is_float(type))
    return store_integers(job, path, array, tensor, storage);
  int64_t count = tl_argument_elements(tensor), run = tl_argument_is_dense(tensor) ? count : 1;
  for (int64_t i = 0; i < count; i += run)
    tl_convert_elements(tensor->type,
                        storage + tl_dtype_bytes(tensor->type, tl_argument_position(tensor, i)),
                        type, (const char *)array->data + tl_dtype_bytes(type, i), run);
  return true;
}

// The file is read by a job of its own, so that its memory is given back at once.
static bool load_tensor(tl_job *job, const char *path, const tl_argument *tensor, void *storage) {
  tl_job *reading = tl_job_create();
  tl_file file;
  tl_array array;
  bool ok = tl_read_file(reading, path, &file) && tl_npy_parse(reading, &file, &array) &&
            check_array(reading, path, &array, tensor) &&
            store_array(reading, path, &array, tensor, storage);
  if (!ok)
    TL_FAIL(job, (tl_location){path}, "%s", tl_job_error(reading));
  tl_job_destroy(reading);
  return ok;
}

static bool owns_storage(const tl_launch *launch, const tl_argument *tensor) {
  return !strcmp(launch->storages.items[tensor->storage].name, tensor->name);
}

// A view without a file or an `init` keeps what its base holds, and a result starts as zeros.
static bool fill_tensor(tl_job *job, const tl_launch *launch, const tl_argument *tensor,
                        const char *inputs, uint64_t seed, void *storage) {
  const char *path = inputs ? tl_format(job->arena, "%s/%s.npy", inputs, tensor->name) : NULL;
  if (tensor->is_result)
    return true;
  if (path && (!access(path, F_OK) || errno != ENOENT))
    return load_tensor(job, path, tensor, storage);
  if (!tensor->initializer && !owns_storage(launch, tensor))
    return true;
  if (path)
    TL_REMARK(job, (tl_location){inputs}, "there is no %s.npy, so '%s' is made up from %s",
              tensor->name, tensor->name, tensor->initializer ? "its init" : "the seed");
  make_up(tensor, seed, storage);
  return true;
}

bool tl_contents_make(tl_job *job, const tl_launch *launch, const char *inputs, uint64_t seed,
                      const bool *wanted, tl_contents *contents) {
  struct stat facts;
  if (inputs && (stat(inputs, &facts) || !S_ISDIR(facts.st_mode)))
    return TL_FAIL(job, (tl_location){inputs}, "--inputs must be a folder of NAME.npy files");
  if (!allocate_storages(job, launch, wanted, contents))
    return false;
  tl_tensors tensors = tl_launch_tensors(job->arena, launch);
  for (int owners = 1; owners >= 0; owners--)
    TL_EACH (tensor, tensors) {
      void *storage = contents->data[(*tensor)->storage];
      if (storage && owns_storage(launch, *tensor) == owners &&
          !fill_tensor(job, launch, *tensor, inputs, seed, storage))
        return false;
    }
  return true;
}

bool tl_contents_copy(tl_job *job, const tl_launch *launch, const tl_contents *from,
                      tl_contents *copy) {
  bool *present = TL_NEW_ARRAY(job->arena, bool, launch->storages.count);
  for (int i = 0; i < launch->storages.count; i++)
    present[i] = from->data[i] != NULL;
  if (!allocate_storages(job, launch, present, copy))
    return false;
  for (int i = 0; i < launch->storages.count; i++)
    if (present[i])
      memcpy(copy->data[i], from->data[i], storage_bytes(&launch->storages.items[i]));
  return true;
}

static bool add_output(tl_job *job, const tl_argument *tensor, const char *storage,
                       tl_files *files) {
  bool in_numpy =
      tensor->type != TL_BF16 && tensor->type != TL_FP8_E4M3 && tensor->type != TL_FP8_E5M2;
  tl_array array = {in_numpy ? tensor->type : TL_FP32, tensor->is_unsigned, .rank = tensor->rank};
  memcpy(array.shape, tensor->shape, sizeof array.shape);
  tl_file header = tl_npy_header(job->arena, &array);
  int64_t count = tl_argument_elements(tensor), run = tl_argument_is_dense(tensor) ? count : 1;
  size_t size_bytes = header.size_bytes + tl_dtype_bytes(array.type, count);
  void *data;
  if (!allocate(job, tensor->name, (int64_t)size_bytes, &data))
    return false;
  char *elements = mempcpy(data, header.data, header.size_bytes);
  for (int64_t i = 0; i < count; i += run)
    tl_convert_elements(array.type, elements + tl_dtype_bytes(array.type, i), tensor->type,
                        storage + tl_dtype_bytes(tensor->type, tl_argument_position(tensor, i)),
                        run);
  TL_APPEND(job->arena, *files,
            (tl_file){tl_format(job->arena, "%s.npy", tensor->name), data, size_bytes});
  return true;
}

bool tl_contents_write(tl_job *job, const tl_launch *launch, const tl_contents *contents,
                       const bool *written, const char *folder) {
  tl_files files = {0};
  tl_tensors tensors = tl_launch_tensors(job->arena, launch);
  TL_EACH (tensor, tensors) {
    int storage = (*tensor)->storage;
    if ((!written || written[storage]) && contents->data[storage] &&
        !add_output(job, *tensor, contents->data[storage], &files))
      return false;
  }
  return tl_write_files(job, folder, &files);
}
