#include "emit/tt_page_order.h"

#include "support/integer.h"

#include <inttypes.h>

enum { MOST_SIDES = 6, MOST_PLACES = 1 << 16 };

typedef struct {
  int side_count; // zero if the attributes are absent, or wrong
  struct {
    int64_t size, run, count;
  } sides[MOST_SIDES];
  int64_t place_count, lanes;
} page_order;

static page_order read_order(MlirOperation op) {
  int64_t numbers[MOST_SIDES][3], shards = 1;
  int count = tl_get_integers(op, "page_sides", *numbers, 3 * MOST_SIDES);
  page_order order = {count / 3, .place_count = tl_get_integers(op, "page_places", NULL, 0)};
  bool fits = count % 3 == 0 && count <= 3 * MOST_SIDES && order.place_count <= MOST_PLACES;
  for (int i = 0; fits && i < order.side_count; i++) {
    for (int j = 0; j < 3; j++)
      fits &= numbers[i][j] > 0 && numbers[i][j] <= INT32_MAX;
    order.sides[i].size = numbers[i][0];
    order.sides[i].run = numbers[i][1];
    order.sides[i].count = numbers[i][2];
    shards = tl_multiply(shards, numbers[i][2]);
  }
  order.lanes = fits && order.place_count % shards == 0 ? order.place_count / shards : 0;
  return order.lanes > 0 ? order : (page_order){0};
}

// Whether the order gives every tile of the view a place of its own.
static bool is_whole(tl_arena *arena, const page_order *order, const tl_storage_info *storage,
                     const int64_t *places) {
  int64_t covered = 1;
  for (int i = 0; i < order->side_count; i++)
    covered = tl_multiply(covered, order->sides[i].size);
  bool *is_taken = TL_NEW_ARRAY(arena, bool, order->place_count);
  for (int i = 0; i < order->place_count; i++) {
    if (places[i] < 0 || places[i] >= order->place_count || is_taken[places[i]])
      return false;
    is_taken[places[i]] = true;
  }
  return order->side_count &&
         covered >= tl_multiply(tl_multiply(storage->view[0],
                                            tl_ceil_divide(storage->view[1], TL_TT_TILE_SIDE)),
                                tl_ceil_divide(storage->view[2], TL_TT_TILE_SIDE));
}

bool tl_tt_declare_page_order(tl_tt_thread *thread, tl_code *code, const tl_storage_info *storage,
                              const char *name) {
  if (!tl_has_attribute(storage->op, "page_sides") && !tl_has_attribute(storage->op, "page_places"))
    return true;
  page_order order = read_order(storage->op);
  int64_t *places = TL_NEW_ARRAY(thread->arena, int64_t, order.place_count);
  tl_get_integers(storage->op, "page_places", places, (int)order.place_count);
  if (!is_whole(thread->arena, &order, storage, places))
    return TL_FAIL_AT(thread->job, storage->op,
                      "'page_sides' must cover the view with a size, a run and a count for each of "
                      "up to %d sides, "
                      "and 'page_places' must name each place once, as many for every shard",
                      MOST_SIDES);
  tl_text list = {thread->arena};
  for (int i = 0; i < order.place_count; i++)
    tl_text_print(&list, "%s%" PRId64, i ? ", " : "", places[i]);
  tl_code_comment(code, "Each core's tiles of %s lie in banks near it.", name);
  tl_code_line(code, "static const uint%d_t tl_%s_places[] = {%s};",
               order.place_count <= UINT8_MAX ? 8 : 16, name, list.data);
  return true;
}

static tl_c_expression quotient(tl_arena *arena, tl_c_expression value, int64_t divisor) {
  return divisor == 1 ? value
                      : tl_c_infix(arena, value, "/", tl_c_literal(arena, divisor), TL_PRODUCT);
}

static tl_c_expression rest(tl_arena *arena, tl_c_expression value, int64_t divisor) {
  return divisor == 1 ? tl_c_literal(arena, 0)
                      : tl_c_infix(arena, value, "%", tl_c_literal(arena, divisor), TL_PRODUCT);
}

static tl_c_expression declare(tl_tt_thread *thread, const char *wish, tl_c_expression value) {
  const char *name = tl_code_name(thread->code, wish);
  tl_code_line(thread->code, "const uint32_t %s = %s;", name, value.text);
  return tl_c_atom(name);
}

tl_c_expression tl_tt_place_of_page(tl_tt_thread *thread, const tl_storage_info *storage,
                                    const char *name, tl_c_expression page) {
  tl_arena *arena = thread->arena;
  page_order order = read_order(storage->op);
  if (!order.side_count)
    return page;
  page = declare(thread, "page", page);
  tl_c_expression shard = tl_c_literal(arena, 0), position = shard;
  int64_t pages = 1, shards = 1, positions = 1;
  for (int i = 0; i < order.side_count; i++) {
    int64_t size = order.sides[i].size, run = order.sides[i].run, count = order.sides[i].count;
    tl_c_expression index = quotient(arena, page, pages);
    index = i + 1 < order.side_count ? rest(arena, index, size) : index;
    shard = tl_c_index(arena, rest(arena, quotient(arena, index, run), count), shards, shard);
    tl_c_expression within =
        tl_c_index(arena, quotient(arena, index, run * count), run, rest(arena, index, run));
    position = tl_c_index(arena, within, positions, position);
    pages = tl_multiply(pages, size);
    shards *= count;
    positions = tl_multiply(positions, tl_ceil_divide(size, run * count) * run);
  }
  shard = declare(thread, "shard", shard);
  position = declare(thread, "position", position);
  tl_code_line(thread->code, "tl_work(%d, 0);",
               (int)tl_get_integer(storage->op, "df.page_operations", 0));
  tl_c_expression lane = tl_c_index(arena, shard, order.lanes, rest(arena, position, order.lanes));
  return tl_c_index(arena, quotient(arena, position, order.lanes), order.place_count,
                    tl_c_atom(tl_format(arena, "tl_%s_places[%s]", name, lane.text)));
}
