// MLIR's reader trusts its input, so it runs in a process of its own.
#include "driver/bytecode.h"

#include "ir/host.h"
#include "support/process.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { TIMEOUT_SECONDS = 60 };
// The reader's last byte, after the text or the error.
enum { READ = '+', REFUSED = '-' };

static _Noreturn void answer(tl_job *job, MlirContext context, const tl_file *file, int output) {
  MlirOperation op;
  close(STDERR_FILENO);
  bool ok = tl_parse_bytecode(job, context, file, &op);
  dprintf(output, "%s%c%c", ok ? tl_portable_text(job->arena, op) : tl_job_error(job), '\0',
          ok ? READ : REFUSED);
  _exit(0);
}

static bool ask_reader(tl_job *job, const tl_file *file, int output) {
  // Loading a dialect takes locks, which another thread might hold at the fork.
  MlirContext context = tl_context_create();
  mlirContextLoadAllAvailableDialects(context);
  pid_t child = tl_fork_with_deadline(TIMEOUT_SECONDS);
  if (child == 0)
    answer(job, context, file, output);
  if (child > 0)
    tl_await_process(child);
  else
    (void)TL_FAIL_RUN(job, TL_NOWHERE, "cannot start a process: %s", strerror(errno));
  mlirContextDestroy(context);
  return child > 0;
}

static bool take_answer(tl_job *job, int output, tl_file *file) {
  off_t size_bytes = lseek(output, 0, SEEK_END);
  char *text = size_bytes >= 2 ? tl_arena_try_allocate(job->arena, size_bytes) : NULL;
  bool is_whole = text && pread(output, text, size_bytes, 0) == size_bytes && !text[size_bytes - 2];
  if (!is_whole || text[size_bytes - 1] != READ)
    return TL_FAIL(job, (tl_location){file->name},
                   "cannot read the bytecode: %s; it must hold only MLIR's own dialects, so give "
                   "Triton IR and StableHLO as text",
                   is_whole ? text : "it is damaged");
  *file = (tl_file){file->name, text, size_bytes - 2};
  return true;
}

bool tl_bytecode_to_text(tl_job *job, tl_file *file) {
  static const char magic[] = "ML\xefR";
  if (file->size_bytes < strlen(magic) || memcmp(file->data, magic, strlen(magic)) != 0)
    return true;
  int output = memfd_create("tileloom", MFD_CLOEXEC);
  if (output < 0)
    return TL_FAIL_RUN(job, TL_NOWHERE, "cannot make a file in memory: %s", strerror(errno));
  bool ok = ask_reader(job, file, output) && take_answer(job, output, file);
  close(output);
  return ok;
}
