#include "glue.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/CAPI/Registration.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

// Generated array constraints name this type without its namespace.
using mlir::DenseI64ArrayAttr;

#include "DfDialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "DfTypes.h.inc"
#define GET_OP_CLASSES
#include "DfOps.h.inc"

#include "DfDialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "DfTypes.cpp.inc"
#define GET_OP_CLASSES
#include "DfOps.cpp.inc"

void df::DfDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "DfTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "DfOps.cpp.inc"
      >();
}

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Dataflow, df, df::DfDialect)
