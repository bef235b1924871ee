// Turns a manifest into Metalium programs. The JSON reader is the one that Metalium itself ships.
#include "metalium.h"
#include "dispatch.hpp"

#include <bit>
#include <cstdio>
#include <fstream>
#include <list>
#include <nlohmann/json.hpp>
#include <tt-metalium/allocator.hpp>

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

// The layout points into `places`.
tl_host_storage storage_of(const json &entry, std::vector<int64_t> &places) {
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
  storage.is_passing = entry.contains("local") && entry.at("local").contains("offset");
  if (entry.contains("file"))
    storage.file = entry.at("file").get_ref<const string &>().c_str();
  if (entry.contains("page_sides") || entry.contains("page_places")) {
    std::vector<int64_t> sides = entry.at("page_sides");
    entry.at("page_places").get_to(places);
    storage.layout.order = tl_page_order_of(sides.data(), static_cast<int>(sides.size()),
                                            places.data(), static_cast<int>(places.size()));
  }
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

// A storage's `local`, in Metalium's terms.
struct Shards {
  TensorMemoryLayout cut;
  ShardSpecBuffer spec;
  uint64_t offset, core_bytes;
};

Shards shards_of(const json &local, const tl_layout &layout) {
  using Pair = std::array<uint32_t, 2>;
  const std::map<string, TensorMemoryLayout> cuts = {{"height", TensorMemoryLayout::HEIGHT_SHARDED},
                                                     {"width", TensorMemoryLayout::WIDTH_SHARDED},
                                                     {"block", TensorMemoryLayout::BLOCK_SHARDED}};
  const std::map<string, ShardOrientation> orientations = {
      {"row_major", ShardOrientation::ROW_MAJOR}, {"column_major", ShardOrientation::COL_MAJOR}};
  Pair cores = local.at("cores"), shard = local.at("shard"), pages = local.at("pages");
  Pair page = layout.tiled ? Pair{TL_TILE_SIDE, TL_TILE_SIDE}
                           : Pair{1, static_cast<uint32_t>(layout.columns)};
  return {look_up(cuts, local.at("strategy"), "strategy"),
          {CoreRangeSet(CoreRange({0, 0}, {cores[0] - 1, cores[1] - 1})),
           {shard[0] * page[0], shard[1] * page[1]},
           look_up(orientations, local.at("orientation"), "orientation"),
           page,
           pages},
          local.value("offset", uint64_t{0}),
          uint64_t{shard[0]} * shard[1] * layout.page_bytes};
}

struct Folder {
  std::filesystem::path path;
  json manifest; // owns the storages' names
  string architecture;
  std::vector<tl_host_storage> storages;
  std::list<std::vector<int64_t>> page_places;
  std::map<string, Shards> shards;
  std::vector<std::vector<const json *>> steps; // the kernels of each run at once
  Parameters parameters;

  explicit Folder(const std::filesystem::path &folder) : path(std::filesystem::absolute(folder)) {
    std::ifstream file(path / "manifest.json");
    require(file.good(), "cannot open " + (folder / "manifest.json").string());
    manifest = json::parse(file);
    require(manifest.at("format") == "tileloom-manifest" && manifest.at("version") == 1,
            "this host program reads version 1 of TileLoom's manifest");
    architecture = manifest.at("architecture");
    for (const json &entry : manifest.at("storages")) {
      storages.push_back(storage_of(entry, page_places.emplace_back()));
      if (entry.contains("local"))
        shards.emplace(entry.at("name"), shards_of(entry.at("local"), storages.back().layout));
    }
    for (const json &kernel : manifest.at("kernels")) {
      if (steps.empty() || !kernel.value("beside", false))
        steps.emplace_back();
      steps.back().push_back(&kernel);
    }
    for (const json &entry : manifest.at("parameters")) {
      const json &value = entry.at("value");
      parameters[entry.at("name")] =
          value.is_string() ? std::stof(value.get<string>()) : value.get<float>();
    }
  }
  Folder(const Folder &) = delete;

  const Shards *shards_of_storage(const tl_host_storage &storage) const {
    auto found = shards.find(storage.name);
    return found == shards.end() ? nullptr : &found->second;
  }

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

bool is_placed(const metal::Buffer &buffer, const Shards *shards) {
  if (!shards)
    return buffer.is_dram() && buffer.buffer_layout() == TensorMemoryLayout::INTERLEAVED;
  return buffer.is_l1() && buffer.buffer_layout() == shards->cut &&
         buffer.shard_spec().grid().bounding_box() == shards->spec.grid().bounding_box() &&
         buffer.shard_spec().orientation() == shards->spec.orientation() &&
         buffer.shard_spec().shape_in_pages() == shards->spec.shape_in_pages();
}

uint32_t checked_address(const tl_host_storage &storage, const Shards *shards,
                         const Buffers &buffers) {
  if (!device_bytes(storage))
    return 0;
  const auto &given = look_up(buffers, storage.name, "buffer for the storage");
  require(given != nullptr, string("the buffer for `") + storage.name + "` is null");
  const metal::Buffer &buffer = dispatch::on_one_chip(*given);
  require(is_placed(buffer, shards) &&
              buffer.page_size() == static_cast<uint64_t>(storage.layout.page_bytes) &&
              buffer.size() >= device_bytes(storage),
          string("the buffer for `") + storage.name + "` must be " +
              (shards ? "sharded in L1 as the manifest says" : "interleaved in DRAM") + ", with " +
              to_string(tl_layout_pages(&storage.layout)) + " pages of " +
              to_string(storage.layout.page_bytes) + " bytes");
  return given->address();
}

// Metalium allocates buffers from the top of L1, and circular buffers from the bottom. Passing
// storages lie between them. They are not allocated, so that a kernel's circular buffers can take
// the room of those that are dead.
uint32_t passing_address(const Folder &folder, Device &device, const string &name) {
  const Shards &shards = folder.shards.at(name);
  int64_t address =
      device.lowest_occupied_compute_l1_address().value_or(device.l1_size_per_core()) -
      shards.offset - shards.core_bytes;
  int64_t since_first_use = 0, while_live = 0;
  bool is_used = false;
  for (const auto &step : folder.steps) {
    bool uses = false;
    int64_t most = 0;
    for (const json *kernel : step) {
      int64_t bytes = 0;
      for (const json &buffer : kernel->at("buffers"))
        bytes += buffer.at("tiles").get<int64_t>() * buffer.at("tile_bytes").get<int64_t>();
      most = std::max(most, bytes);
      for (const json &argument : kernel->at("arguments"))
        uses |= argument.contains("storage") && argument.at("storage") == name;
    }
    is_used |= uses;
    since_first_use = is_used ? std::max(since_first_use, most) : 0;
    while_live = uses ? since_first_use : while_live;
  }
  int64_t first_free = device.allocator()->get_base_allocator_addr(HalMemType::L1) + while_live;
  require(address >= first_free, "L1 lacks " + to_string(first_free - address) + " bytes for `" +
                                     name + "`; compile with --reserve for what else it holds");
  return address;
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
      addresses[storage.name] =
          storage.is_passing ? passing_address(folder, device, storage.name)
                             : checked_address(storage, folder.shards_of_storage(storage), buffers);
    for (const auto &step : folder.steps) {
      Program program = CreateProgram();
      for (const json *kernel : step)
        add_kernel(program, *kernel);
      workloads.push_back(dispatch::prepare(device, std::move(program)));
    }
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
    bool of_holder = argument.contains("holder_position");
    const json &position = argument.at(of_holder ? "holder_position" : "network_position");
    origin = of_holder ? CoreCoord{0, 0} : origin;
    size_t index = position.at(1);
    return position.at(0) == 0 ? device.worker_core_from_logical_core({origin.x + index, 0}).x
                               : device.worker_core_from_logical_core({0, origin.y + index}).y;
  }

  void add_kernel(Program &program, const json &kernel) const {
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
  }

  const Folder &folder;
  Device &device;
  std::map<string, uint32_t> addresses;
  std::vector<dispatch::Workload> workloads;
};

std::shared_ptr<Buffer> allocate(const Folder &folder, Device &device,
                                 const tl_host_storage &storage) {
  uint64_t bytes = device_bytes(storage), page_bytes = storage.layout.page_bytes;
  const Shards *shards = folder.shards_of_storage(storage);
  return shards ? dispatch::allocate(device, bytes, page_bytes, shards->cut, shards->spec)
                : dispatch::allocate(device, bytes, page_bytes);
}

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
      if (tileloom::device_bytes(storage) && !storage.is_passing)
        host->buffers[storage.name] = tileloom::allocate(host->folder, *host->device, storage);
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
