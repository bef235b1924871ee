#include "glue.h"

#include "mlir/CAPI/IR.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/ToolOutputFile.h"

namespace {
// One row of the C pass table. Its options go to C unparsed.
struct TablePass : mlir::OperationPass<mlir::ModuleOp> {
  TablePass(const tl_opt_hooks *hooks, int index, const char *name, const char *summary)
      : OperationPass(mlir::TypeID::getFromOpaquePointer(identities + index)), hooks(hooks),
        index(index), name(name), summary(summary) {}
  llvm::StringRef getName() const final { return name; }
  llvm::StringRef getArgument() const final { return name; }
  llvm::StringRef getDescription() const final { return summary; }
  std::unique_ptr<Pass> clonePass() const final { return std::make_unique<TablePass>(*this); }
  void getDependentDialects(mlir::DialectRegistry &registry) const final {
    mlir::registerAllDialects(registry);
    mlirDialectHandleInsertDialect(mlirGetDialectHandle__df__(), wrap(&registry));
  }
  mlir::LogicalResult
  initializeOptions(llvm::StringRef text,
                    llvm::function_ref<mlir::LogicalResult(const llvm::Twine &)>) final {
    options = text.str();
    return mlir::success();
  }
  void runOnOperation() final {
    if (!hooks->run_pass(index, wrap(getOperation().getOperation()), options.c_str()))
      signalPassFailure();
  }

  static constexpr int64_t identities[64] = {};
  const tl_opt_hooks *hooks;
  int index;
  const char *name, *summary;
  std::string options;
};
} // namespace

int tl_opt_main(int argc, char **argv, const tl_opt_hooks *hooks) {
  mlir::DialectRegistry registry;
  mlir::registerAllDialects(registry);
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__df__(), wrap(&registry));
  mlir::registerAllPasses();
  const char *name, *summary;
  for (int i = 0; hooks->describe_pass(i, &name, &summary); i++)
    mlir::registerPass([=] { return std::make_unique<TablePass>(hooks, i, name, summary); });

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
  char *text = hooks->prepare_source(path.c_str(), input->getBufferStart(), input->getBufferSize());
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
