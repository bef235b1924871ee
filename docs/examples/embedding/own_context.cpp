// A toolchain with its own MlirContext. It compiles one function of a module with a call, and then
// runs the first passes on the module itself. A C++ module becomes a C one with mlir::wrap.
#include <mlir-c/Pass.h>
#include <mlir-c/RegisterEverything.h>
#include <tileloom/mlir.h>

#include <cstdlib>
#include <iostream>

namespace {
const char *const program = R"(
  !matrix = memref<256x256xbf16>
  func.func @square(%a: !matrix loc("a"), %c: !matrix loc("c")) {
    linalg.matmul ins(%a, %a : !matrix, !matrix) outs(%c : !matrix)
    return
  }
  func.func @on_the_host(%x: i32) -> i32 {
    return %x : i32
  })";

void check(tl_error *error) {
  if (error) {
    std::cerr << tl_error_message(error) << '\n';
    std::exit(tl_error_code(error));
  }
}

void print(MlirStringRef piece, void *) {
  std::cout.write(piece.data, piece.length);
}

void compile(MlirModule module, const char *folder) {
  tl_hardware *hardware;
  tl_source *source;
  tl_executable *executable;
  const char *options[] = {"entry=square", nullptr};
  check(tl_hardware_create("blackhole-p150", nullptr, &hardware));
  check(tl_source_from_mlir(mlirModuleGetOperation(module), &source));
  check(tl_source_compile(source, hardware, options, &executable));
  check(tl_executable_save(executable, folder));
  tl_executable_destroy(executable);
  tl_source_destroy(source);
  tl_hardware_destroy(hardware);
}

bool run_passes(MlirContext context, MlirModule module) {
  MlirStringRef pipeline = mlirStringRefCreateFromCString(
      "df-load-hardware{hw=blackhole-p150},df-raise{entry=square},df-plan");
  MlirPassManager manager = mlirPassManagerCreate(context);
  bool ok =
      mlirLogicalResultIsSuccess(mlirOpPassManagerAddPipeline(
          mlirPassManagerGetAsOpPassManager(manager), pipeline, print, nullptr)) &&
      mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(manager, mlirModuleGetOperation(module)));
  mlirPassManagerDestroy(manager);
  return ok;
}
} // namespace

int main() {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirRegisterAllDialects(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, true);
  mlirDialectRegistryDestroy(registry);
  check(tl_mlir_register(context));

  MlirModule module = mlirModuleCreateParse(context, mlirStringRefCreateFromCString(program));
  compile(module, "square");
  bool ok = run_passes(context, module);
  mlirOperationPrint(mlirModuleGetOperation(module), print, nullptr);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return ok ? 0 : 1;
}
