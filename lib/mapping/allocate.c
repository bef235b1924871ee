// When each buffer is last used, which buffers can share a queue, and where they all lie.
#include "mapping/expander.h"
#include "mapping/local_homes.h"
#include "support/integer.h"

// `path[d]` is the step of the loop at depth d that the walk is inside.
typedef struct {
  const tl_step *path[TL_MAX_LOOP_DEPTH];
  int place;
} walk;

static void note_use(const walk *w, tl_buffer *buffer) {
  if (!buffer)
    return;
  buffer->last_use = w->path[buffer->home->depth];
  // The last pass makes room for the next blocks as it goes.
  const tl_loop *pass = buffer->is_held ? buffer->last_use->loop : NULL;
  buffer->last_pass = pass;
  if (pass)
    buffer->last_use = w->path[pass->depth];
}

static void note_fetches(const walk *w, const tl_formula *formula) {
  note_use(w, formula->buffer);
  for (int i = 0; i < formula->input_count; i++)
    note_fetches(w, formula->inputs[i]);
}

static void find_lives(walk *w, const tl_loop *loop) {
  for (tl_step *step = loop->first; step; step = step->next) {
    w->path[loop->depth] = step;
    if (step->kind == TL_STEP_LOOP)
      find_lives(w, step->loop);
    step->end = ++w->place;
    tl_buffer *moved = step->stream ? step->stream->buffer : NULL;
    if (moved)
      moved->is_moved = true;
    if (moved && step->next && step->next->kind == TL_STEP_TILIZE && step->next->inputs[0] == moved)
      moved->tilized_stream = step->stream;
    if (step->into && !step->into->born)
      step->into->born = step->end;
    if (step->into && !step->into->maker && step->into->home == loop)
      step->into->maker = step;
    if (step->into && step->into->is_state)
      note_use(w, step->into);
    if (step->kind == TL_STEP_SEND)
      TL_EACH (part, step->combine->parts)
        note_use(w, part->total);
    if (step->kind == TL_STEP_MAP)
      note_fetches(w, step->formula);
    if (step->kind == TL_STEP_UNTILIZE)
      step->inputs[0]->dies = step->end;
    for (int i = 0; i < 2 && (step->kind == TL_STEP_MATMUL || step->kind == TL_STEP_REDUCE); i++)
      note_use(w, step->inputs[i]);
  }
}

static bool can_share(const tl_buffer *buffer) {
  return buffer->holds == TL_HOLDS_TILES && !buffer->is_moved && !buffer->is_state &&
         !buffer->is_partial && !buffer->is_held && !buffer->skipped;
}

// Memory that its owner lends.
typedef struct {
  tl_buffer *owner;
  TL_LIST(const tl_buffer *) users;
  int last_death;
} room;

typedef TL_LIST(room) rooms;

static bool is_free_for(const room *lent, const tl_buffer *borrower) {
  for (int i = lent->users.count - 1; i >= 0 && borrower->born <= lent->last_death; i--)
    if (lent->users.items[i]->born <= borrower->dies &&
        borrower->born <= lent->users.items[i]->dies)
      return false;
  return true;
}

static room *find_room(const tl_machine *machine, const rooms *all, const tl_buffer *borrower) {
  // A queue takes any block of its size; an array of blocks has a shape.
  bool any_shape = !machine->is_single_threaded;
  TL_EACH (each, *all)
    if (each->owner->format == borrower->format &&
        tl_block_tiles(each->owner) == tl_block_tiles(borrower) &&
        (any_shape || each->owner->rows == borrower->rows) && is_free_for(each, borrower))
      return each;
  return NULL;
}

static void take_room(tl_arena *arena, const tl_machine *machine, rooms *all, tl_buffer *buffer) {
  room *found = find_room(machine, all, buffer);
  buffer->lender = found ? found->owner : NULL;
  if (!found)
    found = TL_APPEND(arena, *all, (room){buffer});
  TL_APPEND(arena, found->users, buffer);
  found->last_death = (int)tl_max(found->last_death, buffer->dies);
}

// Rows are taken in the order that one mover brings them, so several of its streams can use one
// queue. It then cannot run as far ahead.
static bool can_follow(const tl_buffer *leader, const tl_buffer *buffer) {
  const tl_stream *first = leader->tilized_stream, *second = buffer->tilized_stream;
  return first && second && !leader->lender && first->mover == second->mover &&
         first->group_size == 1 && second->group_size == 1 && !first->slides && !second->slides &&
         leader->format == buffer->format && tl_block_tiles(leader) == tl_block_tiles(buffer) &&
         leader->depth >= buffer->depth;
}

static void share_buffers(tl_arena *arena, tl_schedule *schedule) {
  const tl_machine *machine = schedule->problem->machine;
  rooms all = {0};
  for (tl_buffer *buffer = schedule->buffers; buffer; buffer = buffer->next) {
    if (buffer->last_use)
      buffer->dies = buffer->last_use->end;
    if (can_share(buffer))
      take_room(arena, machine, &all, buffer);
    schedule->buffer_count += !buffer->lender;
  }
  for (tl_buffer *buffer = schedule->buffers;
       buffer && schedule->buffer_count > machine->local.buffer_limit &&
       !machine->is_single_threaded;
       buffer = buffer->next)
    for (tl_buffer *leader = schedule->buffers; leader != buffer && !buffer->lender;
         leader = leader->next)
      if (can_follow(leader, buffer)) {
        buffer->lender = leader;
        schedule->buffer_count--;
      }
}

void tl_allocate_buffers(tl_arena *arena, tl_schedule *schedule) {
  const tl_problem *problem = schedule->problem;
  const tl_machine *machine = problem->machine;
  walk w;
  w.place = 0;
  find_lives(&w, &schedule->root);
  share_buffers(arena, schedule);
  int64_t tile = problem->analysis->tile_size;
  int64_t alignment = tl_max(machine->local.alignment_bytes, tl_offchip_alignment(machine));
  int64_t base = tl_add(machine->local.reserved_bytes, problem->reserved_bytes);
  int64_t end = tl_add(base, tl_resident_bytes(schedule));
  for (tl_buffer *buffer = schedule->buffers; buffer; buffer = buffer->next) {
    buffer->tile_bytes = tl_dtype_bytes(buffer->format, tile * tile);
    if (buffer->lender) {
      buffer->lender->is_lent |= can_share(buffer) || buffer->holds == TL_HOLDS_ROWS;
      continue;
    }
    // A lone thread waits for each block's copy on a semaphore of its own.
    if (machine->is_single_threaded && buffer->is_moved)
      schedule->semaphore_count +=
          (int)tl_min(tl_multiply(buffer->depth, buffer->blocks), INT16_MAX);
    buffer->address = tl_round_up(end, alignment);
    int64_t tiles = tl_multiply(tl_block_tiles(buffer) * buffer->depth, buffer->blocks);
    end = tl_add(buffer->address, tl_multiply(tiles, buffer->tile_bytes));
  }
  schedule->local_bytes = end - base;
}
