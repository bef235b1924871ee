#include "lower/lower.h"
#include "lower/protocol.h"
#include "support/integer.h"

#include <inttypes.h>

static bool check_memory(tl_job *job, const tl_protocol *protocol) {
  const tl_local_memory *local = &protocol->machine->local;
  TL_EACH (buffer, protocol->buffers) {
    tl_location location = tl_op_location(job->arena, buffer->op);
    int64_t end = tl_add(buffer->address, buffer->size_bytes);
    if (buffer->address < local->reserved_bytes || end > local->size_bytes)
      return TL_FAIL(job, location,
                     "buffer %s takes bytes %" PRId64 " to %" PRId64
                     ", and usable local memory runs from %" PRId64 " to %" PRId64,
                     buffer->name, buffer->address, end, local->reserved_bytes, local->size_bytes);
    if (buffer->address % local->alignment_bytes)
      return TL_FAIL(job, location, "buffer %s must start at a multiple of %" PRId64 " B",
                     buffer->name, local->alignment_bytes);
    for (const tl_protocol_buffer *other = protocol->buffers.items; other < buffer; other++)
      if (other->address < end && buffer->address < other->address + other->size_bytes)
        return TL_FAIL(job, location, "buffers %s and %s overlap in local memory", other->name,
                       buffer->name);
  }
  return true;
}

static bool check_counts(tl_job *job, const tl_protocol *protocol, MlirOperation kernel) {
  const tl_local_memory *local = &protocol->machine->local;
  return (protocol->buffers.count <= local->buffer_limit &&
          protocol->semaphores.count <= local->semaphore_limit) ||
         TL_FAIL(job, tl_op_location(job->arena, kernel),
                 "the kernel has %d buffers and %d semaphores; a core has %d and %d",
                 protocol->buffers.count, protocol->semaphores.count, local->buffer_limit,
                 local->semaphore_limit);
}

static bool check_multicasters(tl_job *job, const tl_protocol *protocol) {
  const tl_protocol_thread *senders[TL_MAX_NETWORKS] = {0};
  TL_EACH (thread, protocol->threads)
    TL_EACH (in, thread->code) {
      if (in->action != TL_DO_MULTICAST && in->action != TL_DO_SIGNAL_GROUP)
        continue;
      const tl_network *network = &protocol->machine->networks[thread->network];
      const tl_protocol_thread **sender = &senders[thread->network];
      if (!network->multicast)
        return TL_FAIL(job, tl_op_location(job->arena, in->op), "network %s has no multicast",
                       network->name);
      if (*sender && *sender != thread)
        return TL_FAIL(job, tl_op_location(job->arena, in->op),
                       "threads %s and %s both multicast on %s, which hangs the chip",
                       (*sender)->name, thread->name, network->name);
      *sender = thread;
    }
  return true;
}

bool tl_verify_executable(tl_job *job, const tl_machine *machine, MlirOperation module) {
  MlirOperation executable = tl_find_child(module, "df.executable");
  if (mlirOperationIsNull(executable))
    return TL_FAIL(job, tl_op_location(job->arena, module),
                   "the module has no df.executable; run --df-lower first");
  TL_EACH_OP (kernel, tl_op_block(executable, 0)) {
    tl_protocol protocol;
    if (tl_op_is(kernel, "df.kernel") &&
        !(tl_read_protocol(job, machine, kernel, &protocol) && check_memory(job, &protocol) &&
          check_counts(job, &protocol, kernel) && check_multicasters(job, &protocol) &&
          tl_run_protocol(job, &protocol, false) && tl_run_protocol(job, &protocol, true)))
      return false;
  }
  return true;
}
