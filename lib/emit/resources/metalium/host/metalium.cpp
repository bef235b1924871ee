// Turns a manifest into Metalium programs. The JSON reader is the one that Metalium itself ships.
#include "metalium.h"
#include "dispatch.hpp"

#include <bit>
#include <cstdio>
#include <fstream>
#include <nlohmann/json.hpp>

namespace tileloom {
namespace {

namespace metal = tt::tt_metal;
using namespace tt::tt_metal; // recent releases moved some global names here
using nlohmann::json;
using std::string;
using std::to_string;

void require(bool condition, const string &otherwise) {
  if (!condition)
    throw std::runtime_error(otherwise);
}

template <typename Value>
const Value &look_up(const std::map<string, Value> &table, const string &name, const string &what) {
  auto found = table.find(name);
  require(found != table.end(), "there is no " + what + " `" + name + "`");
  return found->second;
}

tl_encoding encoding_of(const string &name) {
  tl_encoding encoding;
  require(tl_encoding_parse(name.c_str(), &encoding), "there is no format `" + name + "`");
  return encoding;
}

tl_host_storage storage_of(const json &entry) {
  const string &name = entry.at("name").get_ref<const string &>();
  const json &view = entry.at("view"), &shape = entry.at("shape");
  tl_host_storage storage = {.name = name.c_str(),
                             .layout = {encoding_of(entry.at("dtype")),
                                        encoding_of(entry.at("format")),
                                        entry.at("layout") == "tiles", entry.at("elements"),
                                        view.at(0), view.at(1), view.at(2), entry.at("page_bytes")},
                             .rank = static_cast<int>(shape.size()),
                             .read = entry.at("read"),
                             .written = entry.at("written"),
                             .steers = entry.at("steers")};
  const char *problem = tl_layout_problem(&storage.layout);
  require(!problem, "storage `" + name + "`: " + (problem ? problem : ""));
  require(storage.rank <= TL_HOST_MAX_RANK, "storage `" + name + "` has too many dimensions");
  for (int i = 0; i < storage.rank; i++)
    storage.shape[i] = shape.at(i);
  return storage;
}

uint64_t device_bytes(const tl_host_storage &storage) {
  return tl_layout_pages(&storage.layout) * storage.layout.page_bytes;
}

struct Folder {
  std::filesystem::path path;
  json manifest; // owns the storages' names
  string architecture;
  std::vector<tl_host_storage> storages;
  Parameters parameters;

  explicit Folder(const std::filesystem::path &folder) : path(std::filesystem::absolute(folder)) {
    std::ifstream file(path / "manifest.json");
    require(file.good(), "cannot open " + (folder / "manifest.json").string());
    manifest = json::parse(file);
    require(manifest.at("format") == "tileloom-manifest" && manifest.at("version") == 1,
            "this host program reads version 1 of TileLoom's manifest");
    architecture = manifest.at("architecture");
    for (const json &entry : manifest.at("storages"))
      storages.push_back(storage_of(entry));
    for (const json &entry : manifest.at("parameters")) {
      const json &value = entry.at("value");
      parameters[entry.at("name")] =
          value.is_string() ? std::stof(value.get<string>()) : value.get<float>();
    }
  }
  Folder(const Folder &) = delete;

  void set_parameter(const string &name, float value) {
    look_up(parameters, name, "parameter");
    parameters[name] = value;
  }
};

// The logical cores that run a kernel.
CoreRange cores_of(const json &kernel) {
  const json &sizes = kernel.at("cores");
  const json origin = kernel.value("origin", json::array({0, 0}));
  bool is_flat = sizes.size() == 1;
  CoreCoord first{origin.at(0).get<size_t>(), is_flat ? 0 : origin.at(1).get<size_t>()};
  return {first,
          {first.x + sizes.at(0).get<size_t>() - 1,
           is_flat ? 0 : first.y + sizes.at(1).get<size_t>() - 1}};
}

void check_device(const Folder &folder, Device &device) {
  const std::map<string, tt::ARCH> known = {{"wormhole_b0", tt::ARCH::WORMHOLE_B0},
                                            {"blackhole", tt::ARCH::BLACKHOLE}};
  require(look_up(known, folder.architecture, "Tenstorrent architecture") == device.arch(),
          "the kernels are for " + folder.architecture +
              ", but the device is another chip; compile with the --hw that describes it");
  CoreCoord grid = device.compute_with_storage_grid_size();
  for (const json &kernel : folder.manifest.at("kernels")) {
    CoreCoord last = cores_of(kernel).end_coord, box{last.x + 1, last.y + 1};
    require(box.x <= grid.x && box.y <= grid.y,
            "the kernels need " + to_string(box.x) + "x" + to_string(box.y) +
                " cores, but the device offers " + to_string(grid.x) + "x" + to_string(grid.y) +
                "; compile for a description with that grid");
  }
}

uint32_t checked_address(const tl_host_storage &storage, const Buffers &buffers) {
  if (!device_bytes(storage))
    return 0;
  const auto &given = look_up(buffers, storage.name, "buffer for the storage");
  require(given != nullptr, string("the buffer for `") + storage.name + "` is null");
  const metal::Buffer &buffer = dispatch::on_one_chip(*given);
  require(buffer.buffer_type() == BufferType::DRAM &&
              buffer.buffer_layout() == TensorMemoryLayout::INTERLEAVED &&
              buffer.page_size() == static_cast<uint64_t>(storage.layout.page_bytes) &&
              buffer.size() >= device_bytes(storage),
          string("the buffer for `") + storage.name + "` must be interleaved in DRAM, with " +
              to_string(tl_layout_pages(&storage.layout)) + " pages of " +
              to_string(storage.layout.page_bytes) + " bytes");
  return given->address();
}

void add_circular_buffer(Program &program, const CoreRange &cores, const json &buffer) {
  using enum tt::DataFormat;
  // Only movers touch integers, so for them any format of the right width will do.
  const std::map<string, tt::DataFormat> formats = {
      {"bf16", Float16_b}, {"fp32", Float32}, {"bfp8", Bfp8_b}, {"bfp4", Bfp4_b}, {"fp16", Float16},
      {"i1", UInt8},       {"i8", UInt8},     {"i16", UInt16},  {"i32", Int32},   {"i64", Int32}};
  uint8_t index = buffer.at("index");
  uint32_t tiles = buffer.at("tiles"), tile_bytes = buffer.at("tile_bytes");
  CircularBufferConfig config(tiles * tile_bytes,
                              {{index, look_up(formats, buffer.at("format"), "buffer format")}});
  CreateCircularBuffer(program, cores, config.set_page_size(index, tile_bytes));
}

KernelHandle add_thread(Program &program, const CoreRange &cores, const Folder &folder,
                        const json &kernel, const json &thread) {
  string source = folder.path / thread.at("source").get<string>();
  if (thread.contains("mover"))
    return CreateKernel(
        program, source, cores,
        DataMovementConfig{.processor = thread.at("mover") == 0 ? DataMovementProcessor::RISCV_1
                                                                : DataMovementProcessor::RISCV_0,
                           .noc = thread.at("network") == 0 ? NOC::NOC_0 : NOC::NOC_1});
  const std::map<string, MathFidelity> fidelities = {{"lofi", MathFidelity::LoFi},
                                                     {"hifi2", MathFidelity::HiFi2},
                                                     {"hifi3", MathFidelity::HiFi3},
                                                     {"hifi4", MathFidelity::HiFi4}};
  return CreateKernel(
      program, source, cores,
      ComputeConfig{.math_fidelity = look_up(fidelities, kernel.at("fidelity"), "fidelity"),
                    .fp32_dest_acc_en = kernel.at("wide_accumulator"),
                    .math_approx_mode = kernel.at("approximate")});
}

// A folder's kernels, set up for one device and its buffers.
class Executable {
public:
  Executable(const Folder &folder, Device &device, const Buffers &buffers)
      : folder(folder), device(device) {
    check_device(folder, device);
    for (const tl_host_storage &storage : folder.storages)
      addresses[storage.name] = checked_address(storage, buffers);
    for (const json &kernel : folder.manifest.at("kernels"))
      workloads.push_back(dispatch::prepare(device, program_of(kernel)));
  }

  void launch(int times) {
    for (int i = 0; i < times; i++)
      for (dispatch::Workload &workload : workloads)
        dispatch::start(device, workload);
    dispatch::wait(device);
  }

private:
  uint32_t value_of(const json &argument, CoreCoord core, CoreCoord origin) const {
    if (argument.contains("coordinate"))
      return argument.at("coordinate") == 0 ? core.x - origin.x : core.y - origin.y;
    if (argument.contains("storage"))
      return look_up(addresses, argument.at("storage"), "storage");
    if (argument.contains("parameter"))
      return std::bit_cast<uint32_t>(
          look_up(folder.parameters, argument.at("parameter"), "parameter"));
    // Only the runtime knows which rows or columns of this chip are switched off.
    const json &position = argument.at("network_position");
    size_t index = position.at(1);
    return position.at(0) == 0 ? device.worker_core_from_logical_core({origin.x + index, 0}).x
                               : device.worker_core_from_logical_core({0, origin.y + index}).y;
  }

  Program program_of(const json &kernel) const {
    Program program = CreateProgram();
    CoreRange cores = cores_of(kernel);
    for (const json &buffer : kernel.at("buffers"))
      add_circular_buffer(program, cores, buffer);
    for (size_t i = 0; i < kernel.at("semaphores").size(); i++)
      CreateSemaphore(program, cores, 0);
    std::vector<KernelHandle> threads;
    for (const json &thread : kernel.at("threads"))
      threads.push_back(add_thread(program, cores, folder, kernel, thread));
    for (CoreCoord core : cores) {
      std::vector<uint32_t> values;
      for (const json &argument : kernel.at("arguments"))
        values.push_back(value_of(argument, core, cores.start_coord));
      for (KernelHandle thread : threads)
        SetRuntimeArgs(program, thread, core, values);
    }
    return program;
  }

  const Folder &folder;
  Device &device;
  std::map<string, uint32_t> addresses;
  std::vector<dispatch::Workload> workloads;
};

// No exception may reach C.
template <typename Action> bool attempt(Action action) {
  try {
    action();
    return true;
  } catch (const std::exception &error) {
    string message = error.what();
    std::fflush(stdout);
    std::fprintf(stderr, "error: %s\n", message.substr(0, message.find("\nbacktrace:")).c_str());
    return false;
  }
}

} // namespace

void run(const std::filesystem::path &path, Device &device, const Buffers &buffers,
         const Parameters &parameters) {
  Folder folder(path);
  for (const auto &[name, value] : parameters)
    folder.set_parameter(name, value);
  Executable(folder, device, buffers).launch(1);
}

} // namespace tileloom

using tileloom::attempt;
namespace dispatch = tileloom::dispatch;

// Each member needs those above it to outlive it.
struct tl_host {
  tileloom::Folder folder;
  std::shared_ptr<tileloom::Device> device;
  tileloom::Buffers buffers;
  std::unique_ptr<tileloom::Executable> executable;
};

const bool tl_host_knows_ttsim = TILELOOM_CURRENT_METALIUM;

tl_host *tl_host_create(const char *folder) {
  tl_host *host = nullptr;
  attempt([&] { host = new tl_host{tileloom::Folder(folder)}; });
  return host;
}

void tl_host_destroy(tl_host *host) {
  delete host;
}

const char *tl_host_architecture(const tl_host *host) {
  return host->folder.architecture.c_str();
}

const tl_host_storage *tl_host_storages(const tl_host *host, int *count) {
  *count = static_cast<int>(host->folder.storages.size());
  return host->folder.storages.data();
}

bool tl_host_set_parameter(tl_host *host, const char *name, float value) {
  return attempt([&] { host->folder.set_parameter(name, value); });
}

bool tl_host_open(tl_host *host, int device) {
  return attempt([&] {
    host->device = dispatch::open(device);
    for (const tl_host_storage &storage : host->folder.storages)
      if (uint64_t bytes = tileloom::device_bytes(storage))
        host->buffers[storage.name] =
            dispatch::allocate(*host->device, bytes, storage.layout.page_bytes);
    host->executable =
        std::make_unique<tileloom::Executable>(host->folder, *host->device, host->buffers);
  });
}

bool tl_host_write(tl_host *host, int storage, const void *pages) {
  auto found = host->buffers.find(host->folder.storages[storage].name);
  return found == host->buffers.end() ||
         attempt([&] { dispatch::write(*host->device, found->second, pages); });
}

bool tl_host_read(tl_host *host, int storage, void *pages) {
  auto found = host->buffers.find(host->folder.storages[storage].name);
  return found == host->buffers.end() ||
         attempt([&] { dispatch::read(*host->device, found->second, pages); });
}

bool tl_host_launch(tl_host *host, int times) {
  return attempt([&] { host->executable->launch(times); });
}
