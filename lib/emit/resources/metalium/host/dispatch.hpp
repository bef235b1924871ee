// Opening a device, moving data and starting programs, in either release of Metalium.
#pragma once

#include "metalium.hpp"

#include <cstdlib>

#if TILELOOM_CURRENT_METALIUM

namespace tileloom::dispatch {
using namespace tt::tt_metal;
using Workload = distributed::MeshWorkload;

inline std::shared_ptr<Device> open(int id) {
  return Device::create_unit_mesh(id);
}

inline std::shared_ptr<Buffer> allocate(Device &device, uint64_t bytes, uint64_t page_bytes) {
  distributed::DeviceLocalBufferConfig pages{.page_size = page_bytes,
                                             .buffer_type = BufferType::DRAM};
  return Buffer::create(distributed::ReplicatedBufferConfig{.size = bytes}, pages, &device);
}

inline std::shared_ptr<Buffer> allocate(Device &device, uint64_t bytes, uint64_t page_bytes,
                                        TensorMemoryLayout cut, const ShardSpecBuffer &shards) {
  distributed::DeviceLocalBufferConfig pages{.page_size = page_bytes,
                                             .buffer_type = BufferType::L1,
                                             .sharding_args = BufferShardingArgs(shards, cut)};
  return Buffer::create(distributed::ReplicatedBufferConfig{.size = bytes}, pages, &device);
}

inline const tt::tt_metal::Buffer &on_one_chip(const Buffer &buffer) {
  return *buffer.get_reference_buffer();
}

inline void write(Device &device, const std::shared_ptr<Buffer> &buffer, const void *pages) {
  device.mesh_command_queue().enqueue_write_mesh_buffer(buffer, pages, true);
}

inline void read(Device &device, const std::shared_ptr<Buffer> &buffer, void *pages) {
  device.mesh_command_queue().enqueue_read_mesh_buffer(pages, buffer, true);
}

inline Workload prepare(Device &device, Program program) {
  Workload workload;
  workload.add_program(distributed::MeshCoordinateRange(device.shape()), std::move(program));
  return workload;
}

inline void start(Device &device, Workload &workload) {
  distributed::EnqueueMeshWorkload(device.mesh_command_queue(), workload, false);
}

inline void wait(Device &device) {
  distributed::Finish(device.mesh_command_queue());
}
} // namespace tileloom::dispatch

#else

// From tt_metal.hpp, which includes a header that conda-forge's package lacks.
namespace tt::tt_metal::detail {
void WriteToBuffer(Buffer &, tt::stl::Span<const uint8_t>);
void ReadFromBuffer(Buffer &, uint8_t *, bool shard_order);
void LaunchProgram(IDevice *, Program &, bool wait_until_done, bool force_slow_dispatch);
} // namespace tt::tt_metal::detail

namespace tileloom::dispatch {
using namespace tt::tt_metal;
using Workload = Program;

// With slow dispatch there is no command queue: the host does each step, and waits for it.
inline bool is_slow() {
  return std::getenv("TT_METAL_SLOW_DISPATCH_MODE");
}

inline std::shared_ptr<Device> open(int id) {
  return {CreateDevice(id), CloseDevice};
}

inline std::shared_ptr<Buffer> allocate(Device &device, uint64_t bytes, uint64_t page_bytes) {
  return CreateBuffer(InterleavedBufferConfig{&device, bytes, page_bytes, BufferType::DRAM});
}

inline std::shared_ptr<Buffer> allocate(Device &device, uint64_t bytes, uint64_t page_bytes,
                                        TensorMemoryLayout cut, const ShardSpecBuffer &shards) {
  return CreateBuffer(ShardedBufferConfig{&device, bytes, page_bytes, BufferType::L1, cut, shards});
}

inline const Buffer &on_one_chip(const Buffer &buffer) {
  return buffer;
}

inline void write(Device &device, const std::shared_ptr<Buffer> &buffer, const void *pages) {
  if (is_slow())
    tt::tt_metal::detail::WriteToBuffer(*buffer,
                                        {static_cast<const uint8_t *>(pages), buffer->size()});
  else
    EnqueueWriteBuffer(device.command_queue(), buffer, pages, true);
}

inline void read(Device &device, const std::shared_ptr<Buffer> &buffer, void *pages) {
  if (is_slow())
    tt::tt_metal::detail::ReadFromBuffer(*buffer, static_cast<uint8_t *>(pages), false);
  else
    EnqueueReadBuffer(device.command_queue(), buffer, pages, true);
}

inline Workload prepare(Device &, Program program) {
  return program;
}

inline void start(Device &device, Workload &workload) {
  if (is_slow())
    tt::tt_metal::detail::LaunchProgram(&device, workload, true, false);
  else
    EnqueueProgram(device.command_queue(), workload, false);
}

inline void wait(Device &device) {
  if (!is_slow())
    Finish(device.command_queue());
}
} // namespace tileloom::dispatch

#endif
