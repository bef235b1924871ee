// Drives the vendor's simulator, ttsim, as the PCI device that it presents. Metalium 0.59 predates
// it, so ttsim_driver.cpp routes that release's simulator mode here. ttsim is one chip for the
// whole process, and ends the process when a kernel breaks a rule.
#ifndef TILELOOM_TTSIM_H
#define TILELOOM_TTSIM_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Prints why, if the library does not load.
bool tl_ttsim_load(const char *library, const char *architecture);
// Returns what is wrong, or NULL. This maps all of the chip's DRAM, so the process may no longer be
// able to fork.
const char *tl_ttsim_start(void);

// x and y are a position on the network.
void tl_ttsim_write(uint32_t x, uint32_t y, uint64_t address, const void *data, uint32_t bytes);
void tl_ttsim_read(uint32_t x, uint32_t y, uint64_t address, void *data, uint32_t bytes);
// A set bit holds that processor of the core in reset.
void tl_ttsim_reset(uint32_t x, uint32_t y, uint32_t processors);

#ifdef __cplusplus
}
#endif
#endif
