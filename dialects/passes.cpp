#include "glue.h"

#include "mlir/CAPI/IR.h"
#include "mlir/InitAllDialects.h"
#include "mlir/Pass/Pass.h"

namespace {
// One row of the C pass table. Its options go to C unparsed.
struct TablePass : mlir::OperationPass<mlir::ModuleOp> {
  TablePass(int index, const char *name, const char *summary, tl_pass_runner *runner)
      : OperationPass(mlir::TypeID::getFromOpaquePointer(identities + index)), index(index),
        name(name), summary(summary), runner(runner) {}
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
    if (!runner(index, wrap(getOperation().getOperation()), options.c_str()))
      signalPassFailure();
  }

  static constexpr int64_t identities[64] = {};
  int index;
  const char *name, *summary;
  tl_pass_runner *runner;
  std::string options;
};
} // namespace

void tl_glue_register_pass(int index, const char *name, const char *summary, tl_pass_runner *run) {
  mlir::registerPass([=] { return std::make_unique<TablePass>(index, name, summary, run); });
}

void tl_glue_diagnose(MlirLocation location, MlirDiagnosticSeverity severity, const char *message) {
  if (severity == MlirDiagnosticError)
    mlir::emitError(unwrap(location), message);
  else if (severity == MlirDiagnosticWarning)
    mlir::emitWarning(unwrap(location), message);
  else
    mlir::emitRemark(unwrap(location), message);
}
