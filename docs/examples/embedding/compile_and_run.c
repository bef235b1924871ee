// Plans a matmul for a Wormhole, compiles it, and runs it on the simulator.
#include <tileloom/runtime.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 128, ELEMENTS = SIDE * SIDE, TENSORS = 3 };

static const char program[] =
    "!matrix = memref<128x128xf32>\n"
    "func.func @matmul(%a: !matrix loc(\"a\"), %b: !matrix loc(\"b\"), %c: !matrix loc(\"c\")) {\n"
    "  linalg.matmul ins(%a, %b : !matrix, !matrix) outs(%c : !matrix)\n"
    "  return\n"
    "}\n";

static void check(tl_error *error) {
  if (error) {
    fprintf(stderr, "%s\n", tl_error_message(error));
    exit(tl_error_code(error));
  }
}

static void print_best_plan(const tl_source *source, const tl_hardware *hardware) {
  tl_facts *plans;
  const char *spelling;
  double model_us;
  check(tl_source_plan(source, hardware, (const char *[]){"top-k=3", NULL}, &plans));
  check(tl_facts_text(plans, "plans.0.plan", &spelling));
  check(tl_facts_number(plans, "plans.0.model_us", &model_us));
  printf("%s: %.1f us model\n", spelling, model_us);
  tl_facts_destroy(plans);
}

// Leaves a * b in c. Only the last step waits.
static void run(const tl_executable *executable, tl_client *client, float host[][ELEMENTS]) {
  tl_device_buffer *inputs[TENSORS], *outputs[TENSORS];
  tl_event *read;
  for (int i = 0; i < TENSORS; i++) {
    check(tl_device_buffer_create(client, "fp32", ELEMENTS, NULL, &inputs[i]));
    check(tl_device_buffer_write(inputs[i], host[i], sizeof host[i], NULL));
  }
  check(tl_client_execute(client, executable, (const char *[]){"donate=c", NULL}, inputs, outputs,
                          TENSORS, NULL));
  check(tl_device_buffer_read(outputs[2], host[2], sizeof host[2], &read));
  check(tl_event_await(read, NULL));
  tl_event_destroy(read);
  for (int i = 0; i < TENSORS; i++) {
    tl_device_buffer_destroy(inputs[i]);
    tl_device_buffer_destroy(outputs[i]);
  }
}

int main(void) {
  static float host[TENSORS][ELEMENTS];
  for (int i = 0; i < ELEMENTS; i++) {
    host[0][i] = 0.5f;
    host[1][i] = (float)(i % SIDE);
  }
  tl_hardware *hardware;
  tl_source *source;
  tl_executable *executable;
  tl_client *client;
  check(tl_hardware_create("wormhole-n150", NULL, &hardware));
  check(tl_source_create("matmul.mlir", program, strlen(program), &source));
  print_best_plan(source, hardware);
  check(tl_source_compile(source, hardware, NULL, &executable));
  check(tl_client_create(hardware, NULL, &client));
  run(executable, client, host);
  printf("c[0][3] = %g\n", host[2][3]);

  tl_client_destroy(client);
  tl_executable_destroy(executable);
  tl_source_destroy(source);
  tl_hardware_destroy(hardware);
  return host[2][3] == 0.5f * 3 * SIDE ? 0 : 1;
}
