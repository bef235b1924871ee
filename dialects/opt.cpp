#include "glue.h"

#include "mlir/CAPI/IR.h"
#include "mlir/InitAllDialects.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/ToolOutputFile.h"

int tl_opt_main(int argc, char **argv, tl_source_loader *load_source) {
  mlir::DialectRegistry registry;
  mlir::registerAllDialects(registry);
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__df__(), wrap(&registry));
  auto [inputPath, outputPath] =
      mlir::registerAndParseCLIOptions(argc, argv, "TileLoom pass driver\n", registry);
  bool isPiped = inputPath == "-";
  const char *name = isPiped ? "<stdin>" : inputPath.c_str();
  char *text = load_source(isPiped ? "/dev/stdin" : name, name);
  if (!text)
    return 1;
  auto input = llvm::MemoryBuffer::getMemBufferCopy(text, name);
  free(text);
  std::string error;
  auto output = mlir::openOutputFile(outputPath, &error);
  if (!output) {
    llvm::errs() << "tileloom-opt: error: " << error << "\n";
    return 1;
  }
  auto config = mlir::MlirOptMainConfig::createFromCLOptions().allowUnregisteredDialects(true);
  if (mlir::failed(mlir::MlirOptMain(output->os(), std::move(input), registry, config)))
    return 1;
  output->keep();
  return 0;
}
