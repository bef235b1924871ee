// Runs any compiled folder on Metalium. All that it knows of the kernels comes from the manifest.
#include "metalium.h"
#include "tensor_file.h"
#include "ttsim.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { BAD_INPUT = 1, BAD_USAGE = 2, RUN_FAILED = 3 };

static const char usage[] =
    "usage: run FOLDER [OPTION...]\n"
    "  --inputs DIR            holds NAME.npy for each tensor that is read\n"
    "  --outputs DIR           gets NAME.npy for each tensor that is written\n"
    "  --parameter NAME=VALUE  overrides a scalar of the manifest\n"
    "  --timing-only           needs only the inputs that steer, and takes zeros for others\n"
    "  --repeat N              times N more runs, and prints their mean as device_us; on a card,\n"
    "                          N is 10 unless given\n"
    "  --raw                   tensors are 0.bin, 1.bin, ...: bare arrays of the program's types\n"
    "  --card N                which card to open\n"
    "TTSIM_WH or TTSIM_BH names the vendor's simulator, libttsim.so, to use instead of a card.\n";

typedef struct {
  const char *folder, *inputs, *outputs;
  char **parameters; // ended by NULL
  bool timing_only, raw;
  int repeats, card;
} options;

// A storage's contents in the program's own type, and as the device holds them.
typedef struct {
  const tl_host_storage *storage;
  void *values, *pages;
} tensor;

static void *allocate(int64_t count, size_t size_bytes) {
  void *memory = calloc(count + 1, size_bytes);
  if (!memory) {
    fprintf(stderr, "error: the tensors do not fit this computer's memory\n");
    exit(RUN_FAILED);
  }
  return memory;
}

static bool parse_count(const char *text, int *count) {
  char *end;
  long value = strtol(text, &end, 10);
  *count = (int)value;
  return *text && !*end && value >= 0 && value <= INT_MAX;
}

static bool parse_options(int count, char **arguments, options *given) {
  static const struct option known[] = {{"inputs", required_argument, 0, 'i'},
                                        {"outputs", required_argument, 0, 'o'},
                                        {"parameter", required_argument, 0, 'p'},
                                        {"timing-only", no_argument, 0, 't'},
                                        {"repeat", required_argument, 0, 'r'},
                                        {"card", required_argument, 0, 'c'},
                                        {"help", no_argument, 0, 'h'},
                                        {"raw", no_argument, 0, 'w'},
                                        {0}};
  *given = (options){.inputs = ".", .parameters = allocate(count, sizeof(char *)), .repeats = -1};
  char **next_parameter = given->parameters;
  bool ok = true;
  for (int flag; ok && (flag = getopt_long(count, arguments, "", known, NULL)) != -1;)
    switch (flag) {
    case 'i': given->inputs = optarg; break;
    case 'o': given->outputs = optarg; break;
    case 'p': *next_parameter++ = optarg; break;
    case 't': given->timing_only = true; break;
    case 'w': given->raw = true; break;
    case 'r': ok = parse_count(optarg, &given->repeats); break;
    case 'c': ok = parse_count(optarg, &given->card); break;
    case 'h': fputs(usage, stdout); exit(0);
    default: ok = false;
    }
  given->folder = arguments[optind];
  return ok && optind == count - 1;
}

static bool set_parameter(tl_host *host, char *setting) {
  char *equals = strchr(setting, '='), *end = NULL;
  float value = equals ? strtof(equals + 1, &end) : 0;
  if (!equals || end == equals + 1 || *end) {
    fprintf(stderr, "error: `%s` is not NAME=NUMBER\n", setting);
    return false;
  }
  *equals = '\0';
  return tl_host_set_parameter(host, setting, value);
}

static void name_file(char path[PATH_MAX], const options *given, const char *folder,
                      const tensor *tensors, int index) {
  if (given->raw)
    snprintf(path, PATH_MAX, "%s/%d.bin", folder, index);
  else
    snprintf(path, PATH_MAX, "%s/%s.npy", folder, tensors[index].storage->name);
}

static bool load_tensors(const options *given, const tensor *tensors) {
  for (int i = 0; tensors[i].storage; i++) {
    const tl_host_storage *storage = tensors[i].storage;
    char path[PATH_MAX];
    name_file(path, given, given->inputs, tensors, i);
    if (storage->file && !given->raw)
      snprintf(path, PATH_MAX, "%s/%s", given->folder, storage->file);
    bool needed = storage->read && (storage->steers || !given->timing_only);
    if ((needed || !access(path, F_OK)) &&
        !tl_host_load_tensor(path, given->raw, storage, tensors[i].values))
      return false;
  }
  return true;
}

static bool save_tensors(const options *given, const tensor *tensors) {
  mkdir(given->outputs, 0777);
  for (int i = 0; tensors[i].storage; i++) {
    char path[PATH_MAX];
    name_file(path, given, given->outputs, tensors, i);
    if (tensors[i].storage->written && (given->raw || !tensors[i].storage->is_passing) &&
        !tl_host_save_tensor(path, given->raw, tensors[i].storage, tensors[i].values))
      return false;
  }
  return true;
}

// Metalium takes its settings from the environment, once, when a device is first opened.
static bool choose_device(const char *architecture, options *given) {
  const char *variable = strcmp(architecture, "blackhole") ? "TTSIM_WH" : "TTSIM_BH";
  const char *simulator = getenv(variable), *home = getenv("TT_METAL_HOME");
  if (!home || !*home)
    setenv("TT_METAL_HOME", home = METALIUM_HOME, true);
  setenv("TT_METAL_RUNTIME_ROOT", home, false);
  if (!simulator || !*simulator) {
    if (getenv("TT_METAL_SIMULATOR"))
      return true;
    if (given->repeats < 0)
      given->repeats = 10;
    if (!access("/dev/tenstorrent", F_OK))
      return true;
    fprintf(stderr,
            "error: there is no Tenstorrent card (no /dev/tenstorrent); to use the vendor's "
            "simulator, set %s to its libttsim.so\n",
            variable);
    return false;
  }
  setenv("TT_METAL_SLOW_DISPATCH_MODE", "1", true);
  if (tl_host_knows_ttsim)
    return !setenv("TT_METAL_SIMULATOR", simulator, true);
  char description[PATH_MAX];
  snprintf(description, sizeof description, "%s/simulators/%s", home, architecture);
  if (access(description, F_OK)) {
    fprintf(stderr,
            "error: the Metalium in %s is not prepared for ttsim; use the one that "
            "TileLoom's `tools/dev vendor` installs\n",
            home);
    return false;
  }
  return !setenv("TT_METAL_SIMULATOR", description, true) && tl_ttsim_load(simulator, architecture);
}

static bool run_once(tl_host *host, const tensor *tensors) {
  for (int i = 0; tensors[i].storage; i++) {
    tl_layout_to_device(&tensors[i].storage->layout, tensors[i].values, tensors[i].pages, 0);
    if (!tl_host_write(host, i, tensors[i].pages))
      return false;
  }
  if (!tl_host_launch(host, 1))
    return false;
  for (int i = 0; tensors[i].storage; i++) {
    if (!tensors[i].storage->written)
      continue;
    if (!tl_host_read(host, i, tensors[i].pages))
      return false;
    tl_layout_from_device(&tensors[i].storage->layout, tensors[i].pages, tensors[i].values);
  }
  return true;
}

static double now_us(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

// After the run that gave the results, which also compiled the kernels and loaded them.
static bool measure(tl_host *host, const tensor *tensors, int repeats) {
  for (const tensor *each = tensors; each->storage; each++)
    if (each->storage->steers && each->storage->written)
      return true; // a second run would follow addresses that the first has changed
  double start_us = now_us();
  if (!tl_host_launch(host, repeats))
    return false;
  printf("device_us %.3f\n", (now_us() - start_us) / repeats);
  return true;
}

static int run(tl_host *host, options *given) {
  for (char **setting = given->parameters; *setting; setting++)
    if (!set_parameter(host, *setting))
      return BAD_USAGE;
  int count;
  const tl_host_storage *storages = tl_host_storages(host, &count);
  tensor *tensors = allocate(count, sizeof *tensors); // ended by one without a storage
  for (int i = 0; i < count; i++) {
    const tl_layout *layout = &storages[i].layout;
    tensors[i] = (tensor){&storages[i], allocate(layout->elements, tl_encoding_bytes(layout->host)),
                          allocate(tl_layout_pages(layout), layout->page_bytes)};
  }
  if (!load_tensors(given, tensors))
    return BAD_INPUT;
  if (!choose_device(tl_host_architecture(host), given) || !tl_host_open(host, given->card) ||
      !run_once(host, tensors) || (given->repeats > 0 && !measure(host, tensors, given->repeats)))
    return RUN_FAILED;
  return !given->outputs || save_tensors(given, tensors) ? 0 : BAD_INPUT;
}

int main(int count, char **arguments) {
  options given;
  if (!parse_options(count, arguments, &given)) {
    fputs(usage, stderr);
    return BAD_USAGE;
  }
  tl_host *host = tl_host_create(given.folder);
  if (!host)
    return BAD_INPUT;
  int status = run(host, &given);
  // After a failure Metalium may have threads at work, or wait for ever on a device that hangs.
  if (status == RUN_FAILED) {
    fflush(NULL);
    _exit(status);
  }
  tl_host_destroy(host);
  return status;
}
