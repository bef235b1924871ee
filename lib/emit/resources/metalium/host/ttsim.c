#include "ttsim.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum {
  WORMHOLE_DEVICE_ID = 0x401e,
  BLACKHOLE_DEVICE_ID = 0xb140,
  // Time passes only while the host polls a word, so that runs repeat exactly.
  CLOCKS_PER_POLL = 500,
  // Metalium sleeps between rounds of polls, so each repeat on one core lets more time pass.
  MOST_REPEATS = 100,
};

// The first window of BAR 0 can be aimed at any part of any core, by the registers at its end.
static const uint64_t window = 0x100000000, window_registers = 0x11fc00000;
static const uint64_t reset_register = 0xffb121b0;

static struct {
  void (*start)(void);
  uint32_t (*configuration)(uint32_t device, uint32_t offset);
  void (*read)(uint64_t address, void *data, uint32_t bytes);
  void (*write)(uint64_t address, const void *data, uint32_t bytes);
  void (*clock)(uint32_t clocks);
  bool is_blackhole;
  uint32_t polled_x, polled_y, repeats;
} chip;

bool tl_ttsim_load(const char *library, const char *architecture) {
  void *handle = dlopen(library, RTLD_NOW);
  if (!handle) {
    fprintf(stderr, "error: cannot load ttsim: %s\n", dlerror());
    return false;
  }
  chip.start = dlsym(handle, "libttsim_init");
  chip.configuration = dlsym(handle, "libttsim_pci_config_rd32");
  chip.read = dlsym(handle, "libttsim_pci_mem_rd_bytes");
  chip.write = dlsym(handle, "libttsim_pci_mem_wr_bytes");
  chip.clock = dlsym(handle, "libttsim_clock");
  chip.is_blackhole = !strcmp(architecture, "blackhole");
  if (chip.start && chip.configuration && chip.read && chip.write && chip.clock)
    return true;
  fprintf(stderr, "error: %s is not ttsim; name its libttsim.so\n", library);
  return false;
}

const char *tl_ttsim_start(void) {
  chip.start();
  uint32_t device_id = chip.configuration(0, 0) >> 16;
  if (chip.is_blackhole)
    return device_id == BLACKHOLE_DEVICE_ID ? NULL : "TTSIM_BH names another chip's simulator";
  return device_id == WORMHOLE_DEVICE_ID ? NULL : "TTSIM_WH names another chip's simulator";
}

// Metalium names Blackhole's DRAM by physical position, and ttsim wants the translated one.
static uint64_t position_of(uint32_t x, uint32_t y) {
  static const uint8_t dram_rows[] = {12, 13, 15, 17, 19, 21, 23, 22, 20, 18, 16, 14};
  if (chip.is_blackhole && (x == 0 || x == 9) && y < sizeof dram_rows)
    return (x ? 18 : 17) | dram_rows[y] << 6;
  return x | y << 6;
}

// Returns where `address` now appears, and cuts `bytes` to what the window shows.
static uint64_t aim_window(uint32_t x, uint32_t y, uint64_t address, uint32_t *bytes) {
  int window_bits = chip.is_blackhole ? 21 : 20;
  uint64_t aim = address >> window_bits | position_of(x, y) << (chip.is_blackhole ? 43 : 16);
  if (chip.is_blackhole) {
    uint32_t words[] = {(uint32_t)aim, (uint32_t)(aim >> 32), 0};
    for (int i = 0; i < 3; i++)
      chip.write(window_registers + i * sizeof *words, &words[i], sizeof *words);
  } else {
    chip.write(window_registers, &aim, sizeof aim);
  }
  uint32_t window_bytes = 1U << window_bits, offset = address % window_bytes;
  if (*bytes > window_bytes - offset)
    *bytes = window_bytes - offset;
  return window + offset;
}

void tl_ttsim_write(uint32_t x, uint32_t y, uint64_t address, const void *data, uint32_t bytes) {
  for (uint32_t done = 0, piece; done < bytes; done += piece) {
    piece = bytes - done;
    uint64_t place = aim_window(x, y, address + done, &piece);
    chip.write(place, (const char *)data + done, piece);
  }
}

void tl_ttsim_read(uint32_t x, uint32_t y, uint64_t address, void *data, uint32_t bytes) {
  if (bytes <= sizeof(uint32_t)) {
    bool is_repeat = x == chip.polled_x && y == chip.polled_y;
    chip.repeats = is_repeat ? chip.repeats + (chip.repeats < MOST_REPEATS) : 0;
    chip.polled_x = x;
    chip.polled_y = y;
    chip.clock(CLOCKS_PER_POLL * (1 + chip.repeats));
  }
  for (uint32_t done = 0, piece; done < bytes; done += piece) {
    piece = bytes - done;
    uint64_t place = aim_window(x, y, address + done, &piece);
    chip.read(place, (char *)data + done, piece);
  }
}

void tl_ttsim_reset(uint32_t x, uint32_t y, uint32_t processors) {
  tl_ttsim_write(x, y, reset_register, &processors, sizeof processors);
}
