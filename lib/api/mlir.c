// The dialect and the passes, for the caller's own context.
#include "api/call.h"
#include "driver/hosted.h"

#include <pthread.h>
#include <tileloom/mlir.h>

static void register_passes(void) {
  tl_register_passes(true);
}

void tl_mlir_register_passes(void) {
  static pthread_once_t registered = PTHREAD_ONCE_INIT;
  pthread_once(&registered, register_passes);
}

tl_error *tl_mlir_register(MlirContext context) {
  tl_job *job = tl_job_create();
  if (TL_HAS(job, context.ptr)) {
    mlirDialectHandleLoadDialect(mlirGetDialectHandle__df__(), context);
    tl_mlir_register_passes();
  }
  return tl_conclude(job);
}
