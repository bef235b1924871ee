// Before a multicast's packet leaves, every router of its tree must promise to take it, which takes
// a round trip to the farthest. A linked packet leaves the promise standing for the next one.
// Senders that are refused back off, so one that has more to send keeps its tree.
#include "sim/fabric/parts.h"

static void advance(tl_engine *engine, tl_event *event);

static void wake_at(tl_multicaster *sender, double time,
                    void (*happen)(tl_engine *engine, tl_event *event)) {
  sender->is_busy = true;
  sender->wake.happen = happen;
  tl_schedule(sender->fabric->engine, &sender->wake, time);
}

static void mark_tree(const tl_path *path, const tl_multicaster *owner) {
  TL_EACH (link, path->tree)
    (*link)->reserved_by = owner;
}

static bool try_to_reserve(tl_multicaster *sender) {
  const tl_path *path = sender->waiting.first->path;
  TL_EACH (link, path->tree)
    if ((*link)->reserved_by)
      return false;
  mark_tree(path, sender);
  sender->reserved = path;
  return true;
}

static void release(tl_multicaster *sender, double time) {
  mark_tree(sender->reserved, NULL);
  sender->reserved = NULL;
  sender->is_linked = false;
  for (tl_multicaster **refused = &sender->fabric->first_refused; *refused;) {
    tl_multicaster *other = *refused;
    if (try_to_reserve(other)) {
      *refused = other->next_refused;
      wake_at(other, time, advance);
    } else {
      refused = &other->next_refused;
    }
  }
}

static void back_off(tl_multicaster *sender) {
  tl_multicaster **last = &sender->fabric->first_refused;
  while (*last)
    last = &(*last)->next_refused;
  sender->next_refused = NULL;
  *last = sender;
}

// Every receiver answers every packet, and so many answers take a share of the links.
static void load_replies(const tl_packet *packet, double time) {
  const tl_path *path = packet->path;
  TL_EACH (load, path->reply_loads) {
    double start = tl_later(load->server->free_at, time);
    load->server->free_at = start + load->cycles;
    tl_record_use(packet->fabric, load->server, start);
  }
  if (packet->acknowledged)
    packet->completed->time =
        tl_later(packet->completed->time, path->reply_loads.items->server->free_at);
}

static void send_first(tl_engine *engine, tl_event *event) {
  tl_multicaster *sender = (tl_multicaster *)event;
  tl_packet *packet = tl_dequeue_packet(&sender->waiting);
  sender->is_linked = packet->linked;
  load_replies(packet, event->time);
  wake_at(sender, tl_cross_step(engine, packet, event->time), advance);
}

static void advance(tl_engine *engine, tl_event *event) {
  tl_multicaster *sender = (tl_multicaster *)event;
  const tl_packet *next = sender->waiting.first;
  double now = tl_later(event->time, (double)engine->cycle);
  bool is_ready = next && next->head.time <= now;
  if (sender->reserved && (next ? next->path != sender->reserved || !(is_ready || sender->is_linked)
                                : !sender->is_linked))
    release(sender, now);
  if (!next)
    sender->is_busy = false;
  else if (!is_ready)
    wake_at(sender, next->head.time, advance);
  else if (!sender->reserved && !try_to_reserve(sender))
    back_off(sender);
  else
    wake_at(sender, now + (sender->is_linked ? 0 : next->path->reserve_cycles), send_first);
}

void tl_queue_multicast(tl_packet *packet) {
  tl_multicaster *sender = packet->path->multicaster;
  sender->fabric = packet->fabric;
  tl_enqueue_packet(&sender->waiting, packet);
  if (!sender->is_busy)
    wake_at(sender, packet->head.time, advance);
}
