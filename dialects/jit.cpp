#include "jit.h"

#include "mlir/CAPI/ExecutionEngine.h"
#include "mlir/CAPI/IR.h"
#include "mlir/ExecutionEngine/OptUtils.h"
#include "llvm/Support/TargetSelect.h"

template <typename T> static bool has_failed(llvm::Expected<T> &result) {
  return !result && llvm::errorToBool(result.takeError());
}

MlirExecutionEngine tl_glue_create_jit(MlirOperation module, int optimisation_level) {
  static const bool has_target =
      !llvm::InitializeNativeTarget() && !llvm::InitializeNativeTargetAsmPrinter();
  auto host = llvm::orc::JITTargetMachineBuilder::detectHost();
  if (has_failed(host) || !has_target)
    return {};
  auto machine = host->createTargetMachine();
  if (has_failed(machine))
    return {};
  auto optimise = mlir::makeOptimizingTransformer(optimisation_level, 0, machine->get());
  mlir::ExecutionEngineOptions options;
  options.transformer = optimise;
  options.jitCodeGenOptLevel = llvm::CodeGenOpt::getLevel(optimisation_level);
  options.enablePerfNotificationListener = false;
  auto engine = mlir::ExecutionEngine::create(unwrap(module), options, std::move(*machine));
  return wrap(has_failed(engine) ? nullptr : engine->release());
}
