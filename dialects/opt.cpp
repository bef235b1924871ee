#include "glue.h"

#include "mlir/CAPI/IR.h"
#include "mlir/InitAllDialects.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/ToolOutputFile.h"

int tl_opt_main(int argc, char **argv, tl_source_preparer *prepare_source) {
  mlir::DialectRegistry registry;
  mlir::registerAllDialects(registry);
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__df__(), wrap(&registry));
  auto [inputPath, outputPath] =
      mlir::registerAndParseCLIOptions(argc, argv, "TileLoom pass driver\n", registry);
  std::string error;
  auto input = mlir::openInputFile(inputPath, &error);
  auto output = input ? mlir::openOutputFile(outputPath, &error) : nullptr;
  if (!output) {
    llvm::errs() << "tileloom-opt: error: " << error << "\n";
    return 1;
  }
  std::string path = input->getBufferIdentifier().str();
  char *text = prepare_source(path.c_str(), input->getBufferStart(), input->getBufferSize());
  if (!text)
    return 1;
  input = llvm::MemoryBuffer::getMemBufferCopy(text, path);
  free(text);
  auto config = mlir::MlirOptMainConfig::createFromCLOptions().allowUnregisteredDialects(true);
  if (mlir::failed(mlir::MlirOptMain(output->os(), std::move(input), registry, config)))
    return 1;
  output->keep();
  return 0;
}
