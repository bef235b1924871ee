// A compiled folder on a Metalium device, for C. A function that fails has printed why.
#ifndef TILELOOM_METALIUM_H
#define TILELOOM_METALIUM_H

#include "tileloom_layout.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { TL_HOST_MAX_RANK = 8 };

typedef struct {
  const char *name;
  tl_layout layout;
  int rank;
  int64_t shape[TL_HOST_MAX_RANK];
  bool read, written, steers;
  bool is_passing;  // it is in L1 for some kernels only, and the host cannot reach it
  const char *file; // of the folder, which holds a constant; or NULL
} tl_host_storage;

typedef struct tl_host tl_host;

// Whether this release of Metalium loads ttsim by itself. If not, see ttsim.h.
extern const bool tl_host_knows_ttsim;

// Reads the folder's manifest, and touches no device. NULL on failure.
tl_host *tl_host_create(const char *folder);
// Closes the device too, if it is open.
void tl_host_destroy(tl_host *host);

const char *tl_host_architecture(const tl_host *host);
const tl_host_storage *tl_host_storages(const tl_host *host, int *count);
bool tl_host_set_parameter(tl_host *host, const char *name, float value);

// Opens the device, allocates the storages in its DRAM or L1, and sets up the kernels.
bool tl_host_open(tl_host *host, int device);
bool tl_host_write(tl_host *host, int storage, const void *pages);
bool tl_host_read(tl_host *host, int storage, void *pages);
// Runs all kernels in order, that many times over, and waits for them.
bool tl_host_launch(tl_host *host, int times);

#ifdef __cplusplus
}
#endif
#endif
