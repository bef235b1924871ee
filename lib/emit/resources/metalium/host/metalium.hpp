// Runs a compiled folder from a program that already has a device and its buffers. Link
// metalium.cpp and tileloom_layout.c.
#pragma once

#include "release.hpp"

#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include <tt-metalium/device.hpp>
#include <tt-metalium/host_api.hpp>
#if TILELOOM_CURRENT_METALIUM
#include <tt-metalium/distributed.hpp>
#endif

namespace tileloom {

#if TILELOOM_CURRENT_METALIUM
using Device = tt::tt_metal::distributed::MeshDevice;
using Buffer = tt::tt_metal::distributed::MeshBuffer;
#else
using Device = tt::tt_metal::IDevice;
using Buffer = tt::tt_metal::Buffer;
#endif

using Buffers = std::map<std::string, std::shared_ptr<Buffer>>;
using Parameters = std::map<std::string, float>;

// Runs every kernel in order, and waits. `buffers` holds one for each storage of the manifest, by
// name, in the storage's format and layout: interleaved in DRAM, or sharded in L1 as its `local`
// says. One with an `offset` needs none. `parameters` override the
// manifest's. Throws if anything does not match.
void run(const std::filesystem::path &folder, Device &device, const Buffers &buffers,
         const Parameters &parameters = {});

} // namespace tileloom
