#include "frontend/source_trial.h"

#include "frontend/source_lexer.h"
#include "support/process.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TIMEOUT_SECONDS = 20 };

// The dialect of `a.b`, `"a.b"`, `#a.b` or `!a.b`; empty if it is one that Triton or JAX prints.
static MlirStringRef unusual_dialect(tl_token token) {
  static const char *const usual[] = {"arith.",  "math.", "scf.",        "cf.",
                                      "ub.",     "func.", "gpu.barrier", "llvm.intr.assume",
                                      "builtin."};
  const char *start = token.start + (token.kind == TL_TOKEN_STRING || token.kind == TL_TOKEN_ALIAS);
  const char *dot = memchr(start, '.', token.end - start);
  for (int i = 0; dot && i < TL_LENGTH(usual); i++)
    if (!strncmp(start, usual[i], strlen(usual[i])))
      dot = NULL;
  return mlirStringRefCreate(start, dot ? dot - start : 0);
}

// Loading takes locks, which another thread might hold at the fork, so it is done first.
static bool load_unusual_dialects(tl_job *job, MlirContext context, const char *text) {
  bool has_any = false;
  for (tl_lexer lexer = tl_lexer_start(job, NULL, text); lexer.token.kind != TL_TOKEN_END;
       tl_lexer_advance(&lexer)) {
    MlirStringRef name = unusual_dialect(lexer.token);
    has_any |= name.length && !mlirDialectIsNull(mlirContextGetOrLoadDialect(context, name));
  }
  return has_any;
}

bool tl_source_is_survivable(tl_job *job, MlirContext context, const char *path, const char *text) {
  if (!load_unusual_dialects(job, context, text))
    return true;
  pid_t child = tl_fork_with_deadline(TIMEOUT_SECONDS);
  if (child == 0) {
    close(STDERR_FILENO);
    (void)tl_parse_module(job, context, path, text, &(MlirOperation){0});
    _exit(0);
  }
  // A trial that could not start, or did not end, says nothing against the text.
  int status = child > 0 ? tl_await_process(child) : 0;
  return !status || (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) ||
         TL_FAIL(job, (tl_location){path},
                 "MLIR's own parser crashed on this file; look for a malformed operation, such as "
                 "one with a missing part or an attribute of the wrong kind");
}
