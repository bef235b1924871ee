// What the files of the fabric share.
#ifndef TL_SIM_FABRIC_PARTS_H
#define TL_SIM_FABRIC_PARTS_H

#include "sim/fabric.h"

typedef struct tl_packet tl_packet;
typedef struct tl_multicaster tl_multicaster;

typedef struct {
  tl_packet *first, *last;
} tl_packet_queue;

// A virtual channel of a link or port: the packets that wait to cross, and the buffer beyond.
typedef struct {
  tl_event wake;
  tl_packet_queue waiting;
  int64_t held_bytes, capacity_bytes;
  double open_at; // when the last packet has crossed, and the buffer has room
  double cycles_per_byte;
  bool is_waking;
} tl_channel;

// Requests, which are writes and the asking half of reads, and answers have channels of their own.
// Each kind has two, and a packet changes to the second where its route turns round a ring, so that
// no ring can lock up.
typedef enum { TL_REQUEST, TL_ANSWER, TL_MULTICAST } tl_traffic_kind;

// How much of a packet a step carries: a read's request, flits, or what a bank moves.
typedef enum { TL_HEADER_ONLY, TL_ON_WIRE, TL_IN_BANK, TL_LOAD_KINDS } tl_load_kind;
enum { TL_RING_CHANNELS = 2 };

// A bank, port or link, which serves one packet at a time.
typedef struct {
  double free_at;
  tl_load *load; // NULL unless it is recorded
  const tl_multicaster *reserved_by;
  tl_channel channels[TL_MULTICAST][TL_RING_CHANNELS];
} tl_server;

// A server on a path. Steps form a tree.
typedef struct tl_step {
  tl_server *server;
  tl_channel *channel; // NULL where nothing holds packets back
  double cycles_per_byte, latency_cycles, least_cycles;
  double reply_cycles; // of a last step: the way back to the sender
  tl_load_kind load;
  struct tl_step *first_child, *sibling;
} tl_step;

// The time that the acknowledgements of one multicast packet take from a server.
typedef struct {
  tl_server *server;
  double cycles;
} tl_reply_load;

// Acknowledgements take the links' latency, and do not queue.
struct tl_path {
  tl_step *first;
  const tl_network *network;
  int leaf_count;
  int64_t bank_granule_bytes;
  double reply_cycles; // the longest
  // Of a multicast.
  tl_multicaster *multicaster;
  double reserve_cycles;
  TL_LIST(tl_server *) tree;
  TL_LIST(tl_reply_load) reply_loads; // the sender's port first
};

// Packets cut through: the head moves on as soon as it is served, and the tail follows.
struct tl_packet {
  tl_event head;
  tl_fabric *fabric;
  const tl_path *path;
  const tl_step *at, *tail; // it fills the buffers of `span` steps from `tail` on
  int32_t span, bytes[TL_LOAD_KINDS];
  bool acknowledged, linked;
  double tail_time;
  tl_tally *departed, *completed;
};

// One core's multicasts on one network, which leave in order.
struct tl_multicaster {
  tl_event wake;
  tl_fabric *fabric;
  tl_packet_queue waiting;
  const tl_path *reserved;
  bool is_busy, is_linked;
  tl_multicaster *next_refused;
};

struct tl_fabric {
  tl_arena *arena;
  const tl_machine *machine;
  tl_engine *engine;
  tl_server *links, *banks, *ports;
  tl_multicaster *multicasters, *first_refused;
  int64_t in_flight_bytes[TL_MAX_NETWORKS]; // on one link, at most
  const tl_path **bank_paths;
  int *route, *nodes;
  tl_step **step_into; // by node, while a tree is built
  tl_event *spare_packets;
  tl_recorder *recorder;
};

static inline void tl_record_use(const tl_fabric *fabric, const tl_server *server, double start) {
  if (__builtin_expect(server->load != NULL, 0))
    tl_record_load(fabric->recorder, server->load, start, server->free_at);
}

static inline void tl_enqueue_packet(tl_packet_queue *queue, tl_packet *packet) {
  packet->head.next = 0;
  if (queue->first)
    queue->last->head.next = &packet->head;
  else
    queue->first = packet;
  queue->last = packet;
}

static inline tl_packet *tl_dequeue_packet(tl_packet_queue *queue) {
  tl_packet *packet = queue->first;
  queue->first = (tl_packet *)packet->head.next;
  return packet;
}

#pragma GCC visibility push(hidden)
// Serves the packet at its step, no sooner than `time`. Returns when the server is free again.
double tl_cross_step(tl_engine *engine, tl_packet *packet, double time);
// The packet may leave from `head.time` on.
void tl_queue_multicast(tl_packet *packet);
#pragma GCC visibility pop

#endif
