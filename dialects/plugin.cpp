// Lets stock mlir-opt load the library, with --load-dialect-plugin or --load-pass-plugin.
#include "tileloom/mlir.h"

#include "mlir/CAPI/IR.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

extern "C" mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "TileLoom", tl_version(), [](mlir::DialectRegistry *registry) {
            mlirDialectHandleInsertDialect(mlirGetDialectHandle__df__(), wrap(registry));
            tl_mlir_register_passes();
          }};
}

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "TileLoom", tl_version(), tl_mlir_register_passes};
}
