#include "tileloom_layout.h"

#include <math.h>
#include <string.h>

// Elements move in groups: up to 16 neighbours, which are one row of a face.
enum { GROUP = TL_FACE_SIDE };

#if defined(__x86_64__) && defined(__GLIBC__)
#define WIDE __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define WIDE
#endif
#define INLINE static inline __attribute__((always_inline))

static const struct {
  const char *name;
  int bits;
} encodings[TL_ENCODING_COUNT] = {{"i1", 8},    {"i8", 8},      {"i16", 16},    {"i32", 32},
                                  {"i64", 64},  {"fp8e4m3", 8}, {"fp8e5m2", 8}, {"fp16", 16},
                                  {"bf16", 16}, {"fp32", 32},   {"fp64", 64},   {"bfp8", 8},
                                  {"bfp4", 4}};

static bool is_integer(tl_encoding encoding) {
  return encoding <= TL_AS_I64;
}

static bool is_block(tl_encoding encoding) {
  return encoding >= TL_AS_BFP8;
}

bool tl_encoding_parse(const char *name, tl_encoding *encoding) {
  for (int i = 0; i < TL_ENCODING_COUNT; i++)
    if (strcmp(name, encodings[i].name) == 0) {
      *encoding = (tl_encoding)i;
      return true;
    }
  return false;
}

int tl_encoding_bytes(tl_encoding encoding) {
  return encodings[encoding].bits / 8;
}

int tl_encoding_tile_bytes(tl_encoding encoding) {
  int exponents = is_block(encoding) ? TL_TILE_GROUPS : 0;
  return exponents + TL_TILE_ELEMENTS / 8 * encodings[encoding].bits;
}

//===--- Numbers ---===//

static uint32_t bits_of(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static float float_of(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

// A float narrower than fp32, with subnormals. Magnitudes above `largest` are not finite.
typedef struct {
  int exponent_bits, mantissa_bits;
  uint32_t largest;
  bool has_infinity;
} small_float;

static const small_float fp16 = {5, 10, 0x7bff, true}, fp8_e5m2 = {5, 2, 0x7b, true},
                         fp8_e4m3 = {4, 3, 0x7e, false};

static inline float widen(small_float type, uint32_t code) {
  int width = type.exponent_bits + type.mantissa_bits, bias = (1 << (type.exponent_bits - 1)) - 1;
  uint32_t magnitude = code & ((1u << width) - 1);
  float value = float_of(magnitude << (23 - type.mantissa_bits)) * float_of((254u - bias) << 23);
  uint32_t special = type.has_infinity && magnitude == type.largest + 1 ? 0x7f800000 : 0x7fc00000;
  return float_of((magnitude > type.largest ? special : bits_of(value)) | (code >> width) << 31);
}

// Rounds to nearest, ties to even. A type without infinity saturates.
static inline uint32_t narrow(small_float type, float value) {
  int width = type.exponent_bits + type.mantissa_bits, bias = (1 << (type.exponent_bits - 1)) - 1;
  int dropped = 23 - type.mantissa_bits;
  uint32_t sign = (bits_of(value) >> 31) << width, bits = bits_of(value) & 0x7fffffff, code;
  if (bits > 0x7f800000)
    return sign | ((1u << width) - 1);
  if (bits < (128u - bias) << 23) {
    // Adding a number whose last place is the subnormal step makes the host do the rounding.
    float anchor = float_of((128u - bias + dropped) << 23);
    code = bits_of(float_of(bits) + anchor) - bits_of(anchor);
  } else {
    bits -= (127u - bias) << 23;
    code = (bits + (1u << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
  }
  return sign | (code > type.largest ? type.largest + type.has_infinity : code);
}

static inline uint16_t narrow_to_bf16(float value) {
  uint32_t bits = bits_of(value);
  uint32_t rounded = isnan(value) ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1);
  return (uint16_t)(rounded >> 16);
}

static int64_t load_integer(tl_encoding encoding, const void *from, int i) {
  switch (encoding) {
  case TL_AS_I1: return ((const uint8_t *)from)[i] != 0;
  case TL_AS_I8: return ((const int8_t *)from)[i];
  case TL_AS_I16: return ((const int16_t *)from)[i];
  case TL_AS_I32: return ((const int32_t *)from)[i];
  default: return ((const int64_t *)from)[i];
  }
}

static void store_integer(tl_encoding encoding, void *to, int i, int64_t value) {
  switch (encoding) {
  case TL_AS_I1: ((uint8_t *)to)[i] = value != 0; break;
  case TL_AS_I8: ((int8_t *)to)[i] = (int8_t)value; break;
  case TL_AS_I16: ((int16_t *)to)[i] = (int16_t)value; break;
  case TL_AS_I32: ((int32_t *)to)[i] = (int32_t)value; break;
  default: ((int64_t *)to)[i] = value;
  }
}

#define FOR_EACH_ELEMENT(statement)                                                                \
  for (int i = 0; i < count; i++) {                                                                \
    statement;                                                                                     \
  }                                                                                                \
  break

INLINE void load_floats(tl_encoding encoding, const void *from, int count, float *to) {
  const uint8_t *bytes = (const uint8_t *)from;
  const uint16_t *halves = (const uint16_t *)from;
  switch (encoding) {
  case TL_AS_FP8_E4M3: FOR_EACH_ELEMENT(to[i] = widen(fp8_e4m3, bytes[i]));
  case TL_AS_FP8_E5M2: FOR_EACH_ELEMENT(to[i] = widen(fp8_e5m2, bytes[i]));
  case TL_AS_FP16: FOR_EACH_ELEMENT(to[i] = widen(fp16, halves[i]));
  case TL_AS_BF16: FOR_EACH_ELEMENT(to[i] = float_of((uint32_t)halves[i] << 16));
  case TL_AS_FP32: FOR_EACH_ELEMENT(to[i] = ((const float *)from)[i]);
  case TL_AS_FP64: FOR_EACH_ELEMENT(to[i] = (float)((const double *)from)[i]);
  default: FOR_EACH_ELEMENT(to[i] = (float)load_integer(encoding, from, i));
  }
}

INLINE void store_floats(tl_encoding encoding, const float *from, int count, void *to) {
  uint8_t *bytes = (uint8_t *)to;
  uint16_t *halves = (uint16_t *)to;
  switch (encoding) {
  case TL_AS_FP8_E4M3: FOR_EACH_ELEMENT(bytes[i] = (uint8_t)narrow(fp8_e4m3, from[i]));
  case TL_AS_FP8_E5M2: FOR_EACH_ELEMENT(bytes[i] = (uint8_t)narrow(fp8_e5m2, from[i]));
  case TL_AS_FP16: FOR_EACH_ELEMENT(halves[i] = (uint16_t)narrow(fp16, from[i]));
  case TL_AS_BF16: FOR_EACH_ELEMENT(halves[i] = narrow_to_bf16(from[i]));
  case TL_AS_FP32: FOR_EACH_ELEMENT(((float *)to)[i] = from[i]);
  case TL_AS_FP64: FOR_EACH_ELEMENT(((double *)to)[i] = from[i]);
  default:
    FOR_EACH_ELEMENT(store_integer(encoding, to, i, fabsf(from[i]) < 9e18f ? (int64_t)from[i] : 0));
  }
}

WIDE static void convert(tl_encoding source, const void *from, tl_encoding target, void *to,
                         int count) {
  float values[GROUP];
  if (source == target) {
    memcpy(to, from, (size_t)count * tl_encoding_bytes(source));
  } else if (is_integer(source) && is_integer(target)) {
    for (int i = 0; i < count; i++)
      store_integer(target, to, i, load_integer(source, from, i));
  } else if (count == GROUP) { // a constant count lets the compiler vectorise
    load_floats(source, from, GROUP, values);
    store_floats(target, values, GROUP, to);
  } else {
    load_floats(source, from, count, values);
    store_floats(target, values, count, to);
  }
}

//===--- Block formats: a sign and a magnitude, scaled by the group's largest exponent ---===//

static uint8_t quantize(const float *values, int count, int bits, uint8_t *codes) {
  uint32_t shared = 0, top = 1u << (bits - 1);
  for (int i = 0; i < count; i++)
    if ((bits_of(values[i]) >> 23 & 255) > shared)
      shared = bits_of(values[i]) >> 23 & 255;
  for (int i = 0; i < count; i++) {
    uint32_t word = bits_of(values[i]), exponent = word >> 23 & 255, magnitude = 0;
    uint32_t shift = shared - exponent + 25 - bits;
    if (exponent > 0 && shift <= 24)
      magnitude = (((word & 0x7fffff) | 0x800000) + (1u << (shift - 1))) >> shift;
    magnitude = magnitude < top ? magnitude : top - 1;
    codes[i] = (uint8_t)(magnitude && word >> 31 ? top | magnitude : magnitude);
  }
  return (uint8_t)shared;
}

static float dequantize(uint8_t exponent, uint32_t code, int bits) {
  uint32_t top = 1u << (bits - 1);
  float magnitude = (float)(code & (top - 1)) * 2 / (float)top;
  if (magnitude != 0)
    magnitude *= float_of((uint32_t)exponent << 23);
  return code & top ? -magnitude : magnitude;
}

//===--- Orders of pages ---===//

tl_page_order tl_page_order_of(const int64_t *sides, int side_numbers, const int64_t *places,
                               int place_count) {
  tl_page_order order = {
      side_numbers % 3 ? -1 : side_numbers / 3, place_count, {{0, 0, 0}}, places};
  if (order.side_count > 0 && order.side_count <= TL_MOST_PAGE_SIDES)
    memcpy(order.sides, sides, side_numbers * sizeof *sides);
  return order;
}

static int64_t place_of_page(const tl_page_order *order, int64_t page) {
  int64_t shard = 0, shards = 1, position = 0, positions = 1;
  for (int i = 0; i < order->side_count; page /= order->sides[i++].size) {
    int64_t size = order->sides[i].size, run = order->sides[i].run, count = order->sides[i].count;
    int64_t index = page % size;
    shard += index / run % count * shards;
    position += (index / run / count * run + index % run) * positions;
    shards *= count;
    positions *= tl_side_positions(size, run, count);
  }
  int64_t lanes = order->place_count / shards;
  return position / lanes * order->place_count + order->places[shard * lanes + position % lanes];
}

static int64_t ordered_pages(const tl_page_order *order) {
  int64_t lanes = order->place_count, positions = 1;
  for (int i = 0; i < order->side_count; i++) {
    lanes /= order->sides[i].count;
    positions *=
        tl_side_positions(order->sides[i].size, order->sides[i].run, order->sides[i].count);
  }
  return ((positions - 1) / lanes + 1) * order->place_count;
}

static const char *order_problem(const tl_page_order *order, double pages) {
  enum { MOST_PLACES = 1 << 16 };
  if (order->side_count < 1 || order->side_count > TL_MOST_PAGE_SIDES || order->place_count < 1 ||
      order->place_count > MOST_PLACES)
    return "its order of pages has too many sides or places, or too few";
  double covered = 1, padded = 1, shards = 1;
  for (int i = 0; i < order->side_count; i++) {
    int64_t size = order->sides[i].size, run = order->sides[i].run, count = order->sides[i].count;
    if (size < 1 || run < 1 || count < 1 || size > INT32_MAX || run > INT32_MAX)
      return "a side of its order of pages is empty or too long";
    covered *= (double)size;
    shards *= (double)count;
    padded *= (double)tl_side_positions(size, run, count) * (double)count;
  }
  if (covered < pages || padded > INT32_MAX || shards > MOST_PLACES ||
      order->place_count % (int)shards)
    return "its order of pages does not fit its view";
  uint8_t is_taken[MOST_PLACES] = {0};
  for (int i = 0; i < order->place_count; i++)
    if (order->places[i] < 0 || order->places[i] >= order->place_count ||
        is_taken[order->places[i]]++)
      return "its order of pages does not name each place once";
  return NULL;
}

//===--- Groups ---===//

typedef struct {
  int count;
  int64_t index; // among the groups of its page
} group;

static int64_t tiles_along(int64_t elements) {
  return (elements + TL_TILE_SIDE - 1) / TL_TILE_SIDE;
}

static int64_t tile_count(const tl_layout *layout) {
  return layout->batches * tiles_along(layout->rows) * tiles_along(layout->columns);
}

typedef void group_action(const tl_layout *layout, group at, uint8_t *host, uint8_t *page);

static int64_t least(int64_t a, int64_t b) {
  return a < b ? a : b;
}

// One page's groups. Its lines and columns start at `element` of the host's array.
static void for_each_group_in(const tl_layout *layout, uint8_t *host, uint8_t *page,
                              int64_t element, int64_t lines, int64_t columns,
                              group_action *action) {
  int element_bytes = tl_encoding_bytes(layout->host);
  for (int64_t line = 0; line < lines; line++, element += layout->columns) {
    int64_t live = least(columns, layout->elements - element);
    int64_t first = line / GROUP * 2 * GROUP + line % GROUP;
    for (int64_t column = 0; column < live; column += GROUP) {
      group at = {(int)least(GROUP, live - column),
                  layout->tiled ? first + column : column / GROUP};
      action(layout, at, host + (element + column) * element_bytes, page);
    }
  }
}

static void for_each_group(const tl_layout *layout, uint8_t *host, uint8_t *pages,
                           group_action *action) {
  int64_t height = layout->tiled ? TL_TILE_SIDE : 1, page = 0;
  int64_t width = layout->tiled ? TL_TILE_SIDE : layout->columns;
  for (int64_t batch = 0; batch < layout->batches; batch++)
    for (int64_t row = 0; row < layout->rows; row += height)
      for (int64_t column = 0; column < layout->columns; column += width, page++) {
        int64_t place = layout->order.side_count ? place_of_page(&layout->order, page) : page;
        for_each_group_in(layout, host, pages + place * layout->page_bytes,
                          (batch * layout->rows + row) * layout->columns + column,
                          least(height, layout->rows - row), least(width, layout->columns - column),
                          action);
      }
}

static void send_elements(const tl_layout *layout, group at, uint8_t *host, uint8_t *page) {
  uint8_t *place = page + at.index * GROUP * tl_encoding_bytes(layout->device);
  convert(layout->host, host, layout->device, place, at.count);
}

static void receive_elements(const tl_layout *layout, group at, uint8_t *host, uint8_t *page) {
  size_t device_bytes = tl_encoding_bytes(layout->device);
  size_t host_bytes = tl_encoding_bytes(layout->host);
  const uint8_t *place = page + at.index * GROUP * device_bytes;
  uint64_t sent[GROUP], result[GROUP];
  convert(layout->host, host, layout->device, sent, at.count);
  convert(layout->device, place, layout->host, result, at.count);
  for (int i = 0; layout->host != layout->device && i < at.count; i++) {
    const uint8_t *before = (uint8_t *)sent + i * device_bytes, *after = place + i * device_bytes;
    if (((before[0] ^ after[0]) | (before[device_bytes - 1] ^ after[device_bytes - 1])) == 0 &&
        memcmp(before, after, device_bytes) == 0)
      memcpy((uint8_t *)result + i * host_bytes, host + i * host_bytes, host_bytes);
  }
  memcpy(host, result, at.count * host_bytes);
}

static void send_block(const tl_layout *layout, group at, uint8_t *host, uint8_t *page) {
  int bits = encodings[layout->device].bits, mask = (1 << bits) - 1;
  uint8_t codes[GROUP], *place = page + TL_TILE_GROUPS + at.index * GROUP * bits / 8;
  float values[GROUP] = {0};
  load_floats(layout->host, host, at.count, values);
  page[at.index] = quantize(values, at.count, bits, codes);
  for (int i = 0; i < at.count; i++) {
    int byte = i * bits / 8, shift = i * bits % 8;
    place[byte] = (uint8_t)((place[byte] & ~(mask << shift)) | codes[i] << shift);
  }
}

static void receive_block(const tl_layout *layout, group at, uint8_t *host, uint8_t *page) {
  int bits = encodings[layout->device].bits, mask = (1 << bits) - 1;
  uint8_t codes[GROUP], *place = page + TL_TILE_GROUPS + at.index * GROUP * bits / 8;
  float values[GROUP] = {0};
  load_floats(layout->host, host, at.count, values);
  uint8_t exponent = quantize(values, at.count, bits, codes);
  for (int i = 0; i < at.count; i++) {
    float value = dequantize(page[at.index], place[i * bits / 8] >> i * bits % 8 & mask, bits);
    if (value != dequantize(exponent, codes[i], bits))
      store_floats(layout->host, &value, 1, host + i * tl_encoding_bytes(layout->host));
  }
}

//===--- Lanes ---===//

static int64_t round_up(int64_t size, int64_t unit) {
  return (size + unit - 1) / unit * unit;
}

void tl_layout_lane_shape(const tl_layout *layout, int64_t shape[3]) {
  int64_t page_elements = TL_LANE_TILE_BYTES / tl_encoding_bytes(layout->device);
  shape[0] = layout->tiled ? layout->batches : 1;
  shape[1] = layout->tiled ? round_up(layout->rows, TL_LANES) : 1;
  shape[2] = layout->tiled ? round_up(layout->columns, TL_LANES)
                           : round_up(layout->elements ? layout->elements : 1, page_elements);
}

// A group's elements are a word apart, so they are packed together for the conversion.
static void move_lanes(const tl_layout *layout, int count, uint8_t *host, uint8_t *lanes,
                       bool sends) {
  int size = tl_encoding_bytes(layout->device);
  int stride = size < TL_WORD_BYTES ? TL_WORD_BYTES : size;
  uint64_t words[GROUP];
  uint8_t *packed = stride == size ? lanes : (uint8_t *)words;
  for (int i = 0; !sends && stride > size && i < count; i++) {
    packed[i * size] = lanes[i * stride];
    packed[i * size + size - 1] = lanes[i * stride + size - 1];
  }
  group at = {count, 0};
  (sends ? send_elements : receive_elements)(layout, at, host, packed);
  for (int i = 0; sends && stride > size && i < count; i++) {
    lanes[i * stride] = packed[i * size];
    lanes[i * stride + size - 1] = packed[i * size + size - 1];
  }
}

static void for_each_lane_group(const tl_layout *layout, uint8_t *host, uint8_t *pages,
                                bool sends) {
  int64_t shape[3], columns = layout->tiled ? layout->columns : TL_LANES;
  tl_layout_lane_shape(layout, shape);
  for (int64_t line = 0; columns && line * columns < layout->elements; line++) {
    int64_t row = layout->tiled ? line / layout->rows * shape[1] + line % layout->rows : line;
    int64_t left = layout->elements - line * columns;
    left = left < columns ? left : columns;
    for (int64_t column = 0; column < left; column += GROUP)
      move_lanes(layout, left - column < GROUP ? (int)(left - column) : GROUP,
                 host + (line * columns + column) * tl_encoding_bytes(layout->host),
                 pages + tl_lane_offset(tl_encoding_bytes(layout->device),
                                        round_up(columns, TL_LANES), row, column),
                 sends);
  }
}

static const char *lane_problem(const tl_layout *layout) {
  if (is_block(layout->device) ||
      (layout->tiled && tl_encoding_bytes(layout->device) > TL_WORD_BYTES))
    return "its format does not fit lanes of 32 bits";
  return layout->page_bytes == TL_LANE_TILE_BYTES ? NULL : "a page in lanes has 4096 bytes";
}

//===--- Whole tensors ---===//

// An empty side must not hide how long the others are, since they are multiplied too.
static double at_least_one(int64_t side) {
  return side ? (double)side : 1;
}

const char *tl_layout_problem(const tl_layout *layout) {
  double view = (double)layout->batches * (double)layout->rows * (double)layout->columns;
  if (layout->batches < 0 || layout->rows < 0 || layout->columns < 0 || layout->elements < 0)
    return "a size is negative";
  double span =
      at_least_one(layout->batches) * at_least_one(layout->rows) * at_least_one(layout->columns);
  if (span > 0x1p48 || (double)layout->page_bytes > 0x1p32)
    return "it is too large";
  if (view < (double)layout->elements)
    return "its view is shorter than its elements";
  if (is_block(layout->host) || (is_block(layout->device) && !layout->tiled))
    return "block formats exist only in tiles on the device";
  if (layout->order.side_count && (!layout->tiled || layout->in_lanes))
    return "only tiles can be put in another order";
  if (layout->in_lanes)
    return lane_problem(layout);
  int64_t needed = layout->tiled ? tl_encoding_tile_bytes(layout->device)
                                 : layout->columns * tl_encoding_bytes(layout->device);
  if (layout->page_bytes < needed || layout->page_bytes < 1)
    return "its pages are too small for its layout";
  if (!is_block(layout->device) && layout->page_bytes % tl_encoding_bytes(layout->device))
    return "its pages do not hold whole elements";
  return layout->order.side_count || layout->order.place_count
             ? order_problem(&layout->order, (double)tile_count(layout))
             : NULL;
}

int64_t tl_layout_pages(const tl_layout *layout) {
  if (layout->in_lanes) {
    int64_t shape[3];
    tl_layout_lane_shape(layout, shape);
    return shape[0] *
           (shape[1] * shape[2] * tl_encoding_bytes(layout->device) / TL_LANE_TILE_BYTES);
  }
  if (!layout->tiled)
    return layout->batches * layout->rows;
  return layout->order.side_count ? ordered_pages(&layout->order) : tile_count(layout);
}

void tl_layout_to_device(const tl_layout *layout, const void *host, void *pages, uint8_t padding) {
  memset(pages, padding, (size_t)(tl_layout_pages(layout) * layout->page_bytes));
  if (layout->in_lanes)
    for_each_lane_group(layout, (uint8_t *)host, (uint8_t *)pages, true);
  else
    for_each_group(layout, (uint8_t *)host, (uint8_t *)pages,
                   is_block(layout->device) ? send_block : send_elements);
}

void tl_layout_from_device(const tl_layout *layout, const void *pages, void *host) {
  if (layout->in_lanes)
    for_each_lane_group(layout, (uint8_t *)host, (uint8_t *)pages, false);
  else
    for_each_group(layout, (uint8_t *)host, (uint8_t *)pages,
                   is_block(layout->device) ? receive_block : receive_elements);
}
