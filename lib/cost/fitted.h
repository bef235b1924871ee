// The model's constants that are fitted to the simulator, on products and streaming kernels of
// other sizes than the benchmarks'. They stand for queueing, and hold for every machine.
#ifndef TL_COST_FITTED_H
#define TL_COST_FITTED_H

#include <math.h>

// For each link that a waiting packet holds, the share of the time that the busiest link idles.
static const double TL_LINK_BLOCKING = 0.08;
static const double TL_NEAR_LINK_BLOCKING = 0.12;
// A bank takes writes in more slowly than links bring them, so a lasting stream of them also holds
// the links for a share of the banks' time. With so many in flight to a bank, it is half as bad.
static const double TL_BANK_BLOCKING = 0.25;
static const double TL_WRITES_THAT_BLOCK = 14;
// What a multicast, or a chain's hops, add to the reads that they overlap, over their own time.
static const double TL_MULTICAST_BLOCKING = 1.72;
static const double TL_CHAIN_BLOCKING = 1.74;
// The share of a bank's time that it idles while writes to others hold its links.
static const double TL_WRITE_IDLING = 0.47;
// Where pages lie near and few cores move them, no other fills the gaps between a core's blocks.
static const double TL_NEAR_GAPS = 0.12;
// A near bank also idles for a share of the time of the busiest link, for which its packets queue.
static const double TL_NEAR_LINK_IDLING = 0.03;
// And for a share of the time of all the links on the most crowded route.
static const double TL_NEAR_READ_DELAY = 0.001;
static const double TL_NEAR_WRITE_DELAY = 0.023;
// The writer at the far end of that route yields at every link, and needs at least this share.
static const double TL_FARTHEST_WRITER = 0.156;
// Where the writers do not divide evenly over the banks, some write to a second, farther one.
static const double TL_UNEVEN_WRITERS = 0.045;
// How much of the idling by chance, and of the camping, is not filled by other streams.
static const double TL_UNFILLED_CHANCE = 0.70;
static const double TL_UNFILLED_CAMPING = 0.38;
// The share by which bunching can lengthen a stream, and more for each write that queues at a bank.
static const double TL_BUNCHING = 0.46;
static const double TL_WRITE_BUNCHING = 0.1;
// The last core's block ends this much after the average one's: when the next is read ahead
// meanwhile, and when all write at once to all banks.
static const double TL_READ_AHEAD_SPREAD = 0.10;
static const double TL_WRITE_SPREAD = 0.38;
// The cores that have their first block go on to their second, which holds up the others for this
// share of the banks' time.
static const double TL_FILL_CROWDING = 0.38;
// In a loop, cores fall out of step, so that so much of the first loads or the last stores is
// hidden.
static const double TL_ENDS_HIDDEN = 0.94;
// A group waits for its slowest writer. This share of the writes' time is for the whole chip.
static const double TL_SLOWEST_WRITER = 0.16;
// The share of the banks' queues that a group's read finds ahead of it, and their greatest length.
static const double TL_QUEUE_AHEAD = 0.18;
static const double TL_QUEUE_ROUND_TRIPS = 11;
// Long queues of the cores' own reads hold up their writes, by up to this share of the shorter of
// the two. Queues of so many round trips are half as bad.
static const double TL_READS_CROWD_WRITES = 0.2;
static const double TL_CROWDING_ROUND_TRIPS = 20;
// Each receiver's signal takes so long of a multicast's sender.
static const double TL_RECEIVER_CYCLES = 3;
// Round trips for which a group waits when its reader changes.
static const double TL_TURN_ROUND_TRIPS = 1.46;

// The longer of two times that overlap, and more where they are nearly equal, since buffers are too
// short to even out every delay: their norm of order 2^`doublings`.
static inline double tl_contended(double one, double other, int doublings) {
  double longer = fmax(one, other), ratio = longer ? fmin(one, other) / longer : 0;
  for (int i = 0; i < doublings; i++)
    ratio *= ratio;
  double factor = 1 + ratio;
  for (int i = 0; i < doublings; i++)
    factor = sqrt(factor);
  return longer * factor;
}

#endif
