// In simulator mode, Metalium 0.59's driver talks over a socket to a program of the vendor's that
// is not public. These definitions take the place of the driver's own when the host program is
// linked, and call ttsim instead. None of them is reached on a card.
#include "release.hpp"

#if !TILELOOM_CURRENT_METALIUM
#include "ttsim.h"

#include <filesystem>
#include <stdexcept>
#include <umd/device/tt_silicon_driver_common.hpp>
#include <umd/device/tt_soc_descriptor.h>

// The classes are declared again, since tt_simulation_device.h needs headers that the package
// lacks.

struct tt_SimulationDeviceInit {
  tt_SimulationDeviceInit(const std::filesystem::path &folder);
  std::filesystem::path simulator_directory;
  tt_SocDescriptor soc_descriptor;
};

struct tt_SimulationHost {
  tt_SimulationHost();
  ~tt_SimulationHost();
};

struct tt_SimulationDevice {
  void start_device();
  void close_device();
  void write_to_device(tt_xy_pair core, const void *data, uint64_t address, uint32_t bytes);
  void read_from_device(tt_xy_pair core, void *data, uint64_t address, uint32_t bytes);
  void send_tensix_risc_reset(tt_xy_pair core, const TensixSoftResetOptions &processors);
  void send_tensix_risc_reset(const TensixSoftResetOptions &processors);
};

// The driver turns coordinate translation off, though kernels and ttsim have it on, as silicon
// does.
tt_SimulationDeviceInit::tt_SimulationDeviceInit(const std::filesystem::path &folder)
    : simulator_directory(folder), soc_descriptor(folder / "soc_descriptor.yaml", true) {}

tt_SimulationHost::tt_SimulationHost() {}
tt_SimulationHost::~tt_SimulationHost() {}
void tt_SimulationDevice::close_device() {}

void tt_SimulationDevice::start_device() {
  if (const char *problem = tl_ttsim_start())
    throw std::runtime_error(problem);
}

void tt_SimulationDevice::write_to_device(tt_xy_pair core, const void *data, uint64_t address,
                                          uint32_t bytes) {
  tl_ttsim_write(core.x, core.y, address, data, bytes);
}

void tt_SimulationDevice::read_from_device(tt_xy_pair core, void *data, uint64_t address,
                                           uint32_t bytes) {
  tl_ttsim_read(core.x, core.y, address, data, bytes);
}

void tt_SimulationDevice::send_tensix_risc_reset(tt_xy_pair core,
                                                 const TensixSoftResetOptions &processors) {
  // Position 0, 0 is no compute core: the driver means all of them, and ttsim starts them in reset.
  if (core.x || core.y)
    tl_ttsim_reset(core.x, core.y, static_cast<uint32_t>(processors & TENSIX_ASSERT_SOFT_RESET));
}

void tt_SimulationDevice::send_tensix_risc_reset(const TensixSoftResetOptions &) {}
#endif
