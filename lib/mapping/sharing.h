// How a block that one core reads reaches the rest of its group.
#ifndef TL_MAPPING_SHARING_H
#define TL_MAPPING_SHARING_H

#include "mapping/schedule.h"

// A block crosses its group in stages. In each, the cores that hold it pass it on along
// `dimensions`, a bit for each.
typedef struct {
  int count;
  unsigned dimensions[TL_MAX_DIMENSIONS];
} tl_relay_stages;

tl_relay_stages tl_stages_of(const tl_stream *stream);
// Where in its group the sender of a stream lies along `dimension`, for the group that holds the
// core at `coordinates`: the sum of the coordinates in the returned set, modulo the group's size.
unsigned tl_sender_dimensions(const tl_schedule *schedule, const tl_stream *stream, int dimension);
// That place. Where readers take turns, it is the middle turn's.
int tl_reader_place(const tl_schedule *schedule, const tl_stream *stream, const int *coordinates,
                    int dimension);
// 1 or -1: the way along a dimension in which the mover's network reaches a neighbour sooner.
int tl_chain_step(const tl_machine *machine, int mover, int dimension);

static inline bool tl_is_multicast(const tl_stream *stream) {
  return stream->relay == TL_RELAY_MULTICAST || stream->relay == TL_RELAY_STAGED;
}

// Whether a stream starts on the block after its buffer's back, and so needs room for one more.
static inline bool tl_fills_ahead(const tl_stream *stream) {
  return stream->reading != TL_READ_PLAINLY || stream->relay == TL_RELAY_RING || stream->slides;
}

#endif
