// The time that copies take. A copy is cut into pieces, and each piece queues, in order of arrival,
// at the HBM that it leaves, at every link between chips, and at the HBM that it enters. A chip's
// banks are interleaved finely, so they serve as one.
#include "sim/tpu/chip.h"

#include "support/integer.h"

enum { PIECE_BYTES = 32 * 1024 };

typedef struct {
  double *free_at; // shared by every route that crosses it
  double cycles_per_byte, latency_cycles;
  tl_load *loads; // in a recorded run
  int load_count;
} stage;

typedef struct tl_tpu_route {
  TL_LIST(stage) stages;
  double lead_cycles;
  double pace_cycles_per_byte; // pieces set out no faster than the slowest stage takes them
} route;

// Pieces cut through: the head moves on as soon as it is served, and the tail follows.
typedef struct {
  tl_event head;
  tl_tpu_slice *slice;
  tl_tpu_copy *copy;
  const route *way;
  int stage;
  int64_t bytes, bytes_behind; // the rest of the copy, which this piece sends on its way
  double tail_time, next_due;
} piece;

static void add_hbm(tl_tpu_slice *slice, route *way, int chip, double efficiency) {
  const tl_offchip_memory *hbm = &slice->machine->offchip;
  tl_recorder *recorder = slice->trial->recorder;
  TL_APPEND(slice->arena, way->stages,
            (stage){&slice->hbm_free_at[chip],
                    1 / (hbm->banks_per_chip * hbm->bank_bytes_per_cycle * efficiency),
                    hbm->latency_cycles,
                    recorder ? tl_bank_load(recorder, chip * hbm->banks_per_chip) : NULL,
                    recorder ? hbm->banks_per_chip : 0});
}

static void add_links(tl_tpu_slice *slice, route *way, int from_chip, int to_chip) {
  const tl_machine *machine = slice->machine;
  const tl_network *network = &machine->networks[machine->chip_network];
  const tl_offchip_memory *hbm = &machine->offchip;
  tl_recorder *recorder = slice->trial->recorder;
  int *links = TL_NEW_ARRAY(slice->arena, int, machine->link_count);
  int count =
      tl_route(machine, machine->chip_network, hbm->bank_nodes[from_chip * hbm->banks_per_chip],
               hbm->bank_nodes[to_chip * hbm->banks_per_chip], links);
  way->lead_cycles += network->latency_cycles;
  way->pace_cycles_per_byte = 1 / network->port_bytes_per_cycle;
  for (int i = 0; i < count; i++) {
    const tl_link *link = &machine->links[links[i]];
    TL_APPEND(slice->arena, way->stages,
              (stage){&slice->links_free_at[links[i]], 1 / link->bytes_per_cycle,
                      link->latency_cycles, recorder ? tl_link_load(recorder, links[i]) : NULL,
                      recorder != NULL});
  }
}

static const route *find_route(tl_tpu_slice *slice, int from_chip, bool from_hbm, int to_chip,
                               bool to_hbm) {
  const tl_machine *machine = slice->machine;
  size_t ends = 2 * (size_t)machine->chip_count;
  if (!slice->routes)
    slice->routes = TL_NEW_ARRAY(slice->arena, route *, ends * ends);
  route **known = &slice->routes[(2 * from_chip + from_hbm) * ends + 2 * to_chip + to_hbm];
  if (*known)
    return *known;
  const tl_network *local = &machine->networks[machine->movers[0].network];
  route *way = *known = TL_NEW(slice->arena, route);
  way->lead_cycles = local->latency_cycles;
  way->pace_cycles_per_byte = 1 / local->port_bytes_per_cycle;
  if (from_hbm)
    add_hbm(slice, way, from_chip, machine->offchip.read_efficiency);
  if (from_chip != to_chip)
    add_links(slice, way, from_chip, to_chip);
  if (to_hbm)
    add_hbm(slice, way, to_chip, machine->offchip.write_efficiency);
  TL_EACH (crossed, way->stages)
    way->pace_cycles_per_byte = tl_later(way->pace_cycles_per_byte, crossed->cycles_per_byte);
  return way;
}

static void move_piece(tl_engine *engine, tl_event *event);

static void send_piece(tl_tpu_slice *slice, tl_tpu_copy *copy, const route *way, int64_t bytes,
                       double due, double earliest) {
  double time = tl_later(due, earliest);
  piece *sent = slice->spare_pieces ? (piece *)slice->spare_pieces : TL_NEW(slice->arena, piece);
  slice->spare_pieces = sent->head.next;
  *sent = (piece){{.happen = move_piece}, slice, copy, way, .bytes = tl_min(bytes, PIECE_BYTES)};
  sent->bytes_behind = bytes - sent->bytes;
  sent->tail_time = time + (double)sent->bytes * way->pace_cycles_per_byte;
  sent->next_due = due + (sent->tail_time - time);
  copy->pieces.pending++;
  tl_schedule(&slice->engine, &sent->head, time);
}

// The next piece sets out no sooner than this one has been served, so a crowded stage holds one
// piece of each copy and serves them in turn. A copy that was held up catches up afterwards.
static void send_rest(piece *moving, double served_at) {
  if (moving->bytes_behind)
    send_piece(moving->slice, moving->copy, moving->way, moving->bytes_behind, moving->next_due,
               served_at);
  moving->bytes_behind = 0;
}

static void move_piece(tl_engine *engine, tl_event *event) {
  piece *moving = (piece *)event;
  if (moving->stage == moving->way->stages.count) {
    send_rest(moving, 0);
    tl_tally_finish(engine, &moving->copy->pieces, moving->tail_time);
    event->next = moving->slice->spare_pieces;
    moving->slice->spare_pieces = event;
    return;
  }
  const stage *here = &moving->way->stages.items[moving->stage++];
  double start = tl_later(event->time, *here->free_at);
  *here->free_at = start + (double)moving->bytes * here->cycles_per_byte;
  for (int i = 0; i < here->load_count; i++)
    tl_record_load(moving->slice->trial->recorder, &here->loads[i], start, *here->free_at);
  send_rest(moving, *here->free_at);
  moving->tail_time = tl_later(moving->tail_time, *here->free_at) + here->latency_cycles;
  tl_schedule(engine, event, start + here->latency_cycles);
}

// Within a chip, a core's copies in one direction take turns at its port, in the order started.
void tl_tpu_send(tl_tpu_core *core, const tl_tpu_core *receiver, tl_tpu_copy *copy, double start) {
  // A copy that adds reads its target first.
  bool from_hbm = copy->from->space == TL_HBM || copy->adds, to_hbm = copy->to->space == TL_HBM;
  const route *way = find_route(core->slice, core->chip, from_hbm, receiver->chip, to_hbm);
  int64_t bytes = tl_tpu_elements(&copy->source.ref) * copy->source.ref.element_bytes;
  core->slice->trial->dram_bytes += bytes * (from_hbm + to_hbm);
  start += way->lead_cycles;
  if (receiver == core) {
    double *port_free_at = &core->port_free_at[core->mover][to_hbm];
    start = tl_later(start, *port_free_at);
    *port_free_at = start + (double)bytes * way->pace_cycles_per_byte;
  }
  send_piece(core->slice, copy, way, bytes, start, start);
}

double tl_tpu_signal_cycles(tl_tpu_core *core, const tl_tpu_core *receiver) {
  const route *way = find_route(core->slice, core->chip, false, receiver->chip, false);
  double cycles = receiver == core ? 0 : way->lead_cycles;
  TL_EACH (link, way->stages)
    cycles += link->latency_cycles;
  return cycles;
}
