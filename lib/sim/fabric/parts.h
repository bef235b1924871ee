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

// Writes and the answers to reads have channels of their own. Each kind has two, and a packet
// changes to the second where its route turns round a ring, so that no ring can lock up.
typedef enum { TL_WRITTEN, TL_ANSWERED, TL_MULTICAST } tl_traffic_kind;
enum { TL_RING_CHANNELS = 2 };

// A bank, port or link, which serves one packet at a time.
typedef struct {
  double free_at;
  const tl_multicaster *reserved_by;
  tl_channel channels[TL_MULTICAST][TL_RING_CHANNELS];
} tl_server;

// A server on a path. Steps form a tree.
typedef struct tl_step {
  tl_server *server;
  tl_channel *channel; // NULL where nothing holds packets back
  double cycles_per_byte, latency_cycles, least_cycles;
  bool is_bank;
  struct tl_step *first_child, *sibling;
} tl_step;

// The time that the acknowledgements of one multicast packet take from a server.
typedef struct {
  tl_server *server;
  double cycles;
} tl_reply_load;

// Requests and acknowledgements are one flit each. They take the links' latency and do not queue.
struct tl_path {
  tl_step *first;
  const tl_network *network;
  int leaf_count;
  int64_t bank_granule_bytes;
  double lead_cycles, reply_cycles;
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
  const tl_step *at;
  tl_channel *buffered_in;
  int32_t wire_bytes, bank_bytes;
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
  const tl_path **bank_paths;
  int *route, *nodes;
  tl_step **step_into; // by node, while a tree is built
  tl_event *spare_packets;
};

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
