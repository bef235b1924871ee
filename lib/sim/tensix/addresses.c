// Run-time arguments and network addresses. Both are opaque to a kernel, so they are made up in a
// way that lets every use be checked.
#include "sim/tensix/chip.h"
#include "support/number.h"

// A noc address has its kind in the top two bits. A page's has a storage and a byte offset below
// that; a core's or a box's has two corners and a local address.
enum { KIND_SHIFT = 62, OFFSET_BITS = 48, LOCAL_BITS = 31, BOX_BITS = KIND_SHIFT - LOCAL_BITS };
enum { STORAGE_SPACING = 4096, STORAGE_LIMIT = 1 << (KIND_SHIFT - OFFSET_BITS) };
// Positions have gaps, as on a real chip, so that arithmetic on them does not pass.
enum { FIRST_POSITION = 1001, POSITION_SPACING = 4 };
// An estimate: a shard's page takes four divisions and two look-ups, and a bank's one of each.
enum { SHARD_LOOKUPS = 3 };

static uint64_t low_bits(uint64_t value, int bits) {
  return value & ((UINT64_C(1) << bits) - 1);
}

tl_noc_kind tl_noc_kind_of(uint64_t noc) {
  return (tl_noc_kind)(noc >> KIND_SHIFT);
}

uint32_t tl_noc_local_address(uint64_t noc) {
  return (uint32_t)low_bits(noc, LOCAL_BITS);
}

uint32_t tl_tensix_argument(tl_tensix_thread *thread, uint32_t index) {
  const tl_manifest_kernel *kernel = thread->chip->kernel;
  const tl_manifest *manifest = thread->chip->trial->run->manifest;
  if (index >= (uint32_t)kernel->arguments.count)
    tl_violation(thread, "asks for argument %u of %d", index, kernel->arguments.count);
  const tl_manifest_argument *argument = &kernel->arguments.items[index];
  switch (argument->kind) {
  case TL_PASS_COORDINATE: return thread->core->coordinates[argument->dimension];
  case TL_PASS_STORAGE: return (argument->index + 1) * STORAGE_SPACING;
  case TL_PASS_PARAMETER:
    return tl_float_bits((float)manifest->parameters.items[argument->index].value);
  default: return FIRST_POSITION + argument->index * POSITION_SPACING + argument->dimension;
  }
}

//===--- Pages ---===//

static const tl_paged_storage *storage_at(const tl_tensix_thread *thread, uint32_t index) {
  const tl_trial *trial = thread->chip->trial;
  if (index >= (uint32_t)trial->run->manifest->storages.count || index >= STORAGE_LIMIT)
    tl_violation(thread, "uses an off-chip address that belongs to no tensor");
  return &trial->storages[index];
}

uint64_t tl_tensix_page_address(tl_tensix_thread *thread, tl_tensor tensor, uint32_t page,
                                uint32_t offset) {
  uint32_t index = tensor.base % STORAGE_SPACING ? UINT32_MAX : tensor.base / STORAGE_SPACING - 1;
  const tl_paged_storage *paged = storage_at(thread, index);
  const tl_manifest_storage *storage = paged->storage;
  if (tensor.page_bytes < storage->layout.page_bytes || tensor.page_bytes > paged->pitch_bytes)
    tl_violation(thread, "takes the pages of tensor `%s` for %u bytes, and they have %lld",
                 storage->name, tensor.page_bytes, (long long)storage->layout.page_bytes);
  if (page >= paged->pages)
    tl_violation(thread,
                 "goes outside tensor `%s`: %s %d of %lld; check the indices and sizes that lead "
                 "here",
                 storage->name, storage->layout.tiled ? "tile" : "row", (int32_t)page,
                 (long long)paged->pages);
  if (offset >= paged->pitch_bytes)
    tl_violation(thread, "goes outside a page of tensor `%s`: byte %d of %lld", storage->name,
                 (int32_t)offset, (long long)paged->pitch_bytes);
  thread->mover.clock += thread->costs->address_cycles * (storage->local.cut ? SHARD_LOOKUPS : 1);
  return (uint64_t)TL_NOC_PAGE << KIND_SHIFT | (uint64_t)index << OFFSET_BITS |
         (uint64_t)(page * paged->pitch_bytes + offset);
}

tl_page_place tl_resolve_page(const tl_tensix_thread *thread, uint64_t noc, uint32_t bytes) {
  if (tl_noc_kind_of(noc) != TL_NOC_PAGE)
    tl_violation(thread, "needs an address from tl_page_address here");
  const tl_paged_storage *paged = storage_at(thread, low_bits(noc, KIND_SHIFT) >> OFFSET_BITS);
  const tl_layout *layout = &paged->storage->layout;
  int64_t offset = (int64_t)low_bits(noc, OFFSET_BITS);
  int64_t page = offset / paged->pitch_bytes, within = offset % paged->pitch_bytes;
  if (page >= paged->pages || within + bytes > paged->pitch_bytes)
    tl_violation(thread, "goes outside a page of tensor `%s`: bytes %lld to %lld of %lld",
                 paged->storage->name, (long long)within, (long long)within + bytes,
                 (long long)paged->pitch_bytes);
  int64_t remaining = layout->elements - page * layout->columns;
  if (!layout->tiled && remaining < layout->columns &&
      within >= remaining * tl_encoding_bytes(layout->device))
    tl_violation(thread,
                 "goes outside tensor `%s`, past its %lld elements; check the indices and sizes "
                 "that lead here",
                 paged->storage->name, (long long)layout->elements);
  const tl_machine *machine = thread->chip->machine;
  if (!paged->storage->local.cut)
    return (tl_page_place){paged, (int)(page % machine->offchip.bank_count), -1, offset};
  int holder[TL_MAX_DIMENSIONS] = {0};
  tl_holder_of(&paged->storage->local, page, holder);
  return (tl_page_place){paged, -1, tl_core_at(machine, holder), offset};
}

//===--- Cores ---===//

static uint32_t coordinate_at(const tl_tensix_thread *thread, int dimension, uint32_t position) {
  const tl_tensix_chip *chip = thread->chip;
  uint32_t distance = position - FIRST_POSITION - dimension;
  if (dimension >= chip->machine->dimension_count)
    return 0;
  if (distance % POSITION_SPACING ||
      distance / POSITION_SPACING >= (uint32_t)chip->kernel->cores[dimension])
    tl_violation(thread,
                 "uses %u, which is not the network position along %s of any core that "
                 "runs this kernel; take positions from the arguments",
                 position, chip->machine->dimensions[dimension].name);
  return distance / POSITION_SPACING;
}

// A box is numbered by its two corners, each a core of the kernel's first plane.
static uint64_t encode_box(const tl_tensix_thread *thread, tl_noc_kind kind, const uint32_t low[2],
                           const uint32_t high[2], uint32_t address) {
  const int *cores = thread->chip->kernel->cores;
  uint64_t plane = (uint64_t)cores[0] * cores[1];
  uint64_t box = (low[0] + low[1] * cores[0]) * plane + high[0] + high[1] * cores[0];
  if (box >> BOX_BITS || address >> LOCAL_BITS)
    tl_violation(thread, "asks for a network address beyond what the simulator can represent");
  return (uint64_t)kind << KIND_SHIFT | box << LOCAL_BITS | address;
}

uint64_t tl_tensix_core_address(tl_tensix_thread *thread, uint32_t x, uint32_t y,
                                uint32_t address) {
  uint32_t at[2] = {coordinate_at(thread, 0, x), coordinate_at(thread, 1, y)};
  return encode_box(thread, TL_NOC_CORE, at, at, address);
}

uint64_t tl_tensix_box_address(tl_tensix_thread *thread, uint32_t x0, uint32_t y0, uint32_t x1,
                               uint32_t y1, uint32_t address) {
  uint32_t low[2] = {coordinate_at(thread, 0, x0), coordinate_at(thread, 1, y0)};
  uint32_t high[2] = {coordinate_at(thread, 0, x1), coordinate_at(thread, 1, y1)};
  if (low[0] > high[0] || low[1] > high[1])
    tl_violation(thread,
                 "makes a rectangle from (%u, %u) to (%u, %u); give the lowest corner first",
                 low[0], low[1], high[0], high[1]);
  return encode_box(thread, TL_NOC_BOX, low, high, address);
}

static tl_destinations *list_destinations(tl_tensix_thread *thread, uint64_t noc) {
  tl_tensix_chip *chip = thread->chip;
  int width = chip->kernel->cores[0], plane = width * chip->kernel->cores[1];
  uint64_t box = low_bits(noc, KIND_SHIFT) >> LOCAL_BITS;
  int low = (int)(box / plane % plane), high = (int)(box % plane);
  int most = high >= low ? high - low + 1 : 0;
  tl_tensix_core *cores = &chip->cores[(thread->core - chip->cores) / plane * plane];
  tl_destinations *found = TL_NEW(chip->arena, tl_destinations);
  int *numbers = TL_NEW_ARRAY(chip->arena, int, most);
  found->box = noc >> LOCAL_BITS;
  found->cores = TL_NEW_ARRAY(chip->arena, tl_tensix_core *, most);
  for (int i = low; i <= high; i++) {
    bool is_sender = &cores[i] == thread->core && tl_noc_kind_of(noc) == TL_NOC_BOX;
    if (i % width >= low % width && i % width <= high % width && !is_sender) {
      numbers[found->count] = cores[i].number;
      found->cores[found->count++] = &cores[i];
    }
  }
  int network = thread->mover.network, own = thread->core->number;
  if (found->count > 0)
    found->path = tl_noc_kind_of(noc) == TL_NOC_BOX
                      ? tl_multicast_path(chip->fabric, network, own, numbers, found->count)
                      : tl_path_to_core(chip->fabric, network, own, numbers[0]);
  return found;
}

static tl_destinations *find_destinations(tl_tensix_thread *thread, uint64_t noc,
                                          const char *what) {
  TL_EACH (known, thread->mover.destinations)
    if ((*known)->box == noc >> LOCAL_BITS)
      return *known;
  tl_destinations *found = list_destinations(thread, noc);
  if (found->count == 0)
    tl_violation(thread, "sends `%s` to a rectangle with no other core, which hangs the chip",
                 what);
  return *TL_APPEND(thread->chip->arena, thread->mover.destinations, found);
}

tl_destinations *tl_resolve_core(tl_tensix_thread *thread, uint64_t noc, const char *what) {
  if (tl_noc_kind_of(noc) != TL_NOC_CORE)
    tl_violation(thread, "sends `%s` to something that is not the address of one core", what);
  return find_destinations(thread, noc, what);
}

tl_destinations *tl_resolve_box(tl_tensix_thread *thread, uint64_t noc, uint32_t count,
                                const char *what) {
  const tl_network *network = &thread->chip->machine->networks[thread->mover.network];
  tl_tensix_thread **multicaster = &thread->core->multicaster[thread->mover.network];
  if (tl_noc_kind_of(noc) != TL_NOC_BOX)
    tl_violation(thread, "multicasts `%s` to something that is not a multicast address", what);
  if (!network->multicast)
    tl_violation(thread, "multicasts `%s` on %s, which cannot multicast", what, network->name);
  if (*multicaster && *multicaster != thread)
    tl_violation(thread, "multicasts `%s` on %s, as thread `%s` does; two threads hang the chip",
                 what, network->name, (*multicaster)->name);
  *multicaster = thread;
  tl_destinations *found = find_destinations(thread, noc, what);
  if (count != (uint32_t)found->count)
    tl_violation(thread,
                 "multicasts `%s` with a count of %u, but the rectangle holds %d cores besides "
                 "the sender",
                 what, count, found->count);
  return found;
}
