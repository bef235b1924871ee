list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

set(LLVM_TARGET_DEFINITIONS Df.td)
mlir_tablegen(DfOps.h.inc -gen-op-decls)
mlir_tablegen(DfOps.cpp.inc -gen-op-defs)
mlir_tablegen(DfTypes.h.inc -gen-typedef-decls)
mlir_tablegen(DfTypes.cpp.inc -gen-typedef-defs)
mlir_tablegen(DfDialect.h.inc -gen-dialect-decls)
mlir_tablegen(DfDialect.cpp.inc -gen-dialect-defs)
add_public_tablegen_target(df_generated)

add_library(df_glue OBJECT dialect.cpp jit.cpp opt.cpp passes.cpp)
add_dependencies(df_glue df_generated)
target_include_directories(df_glue SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# The glue is never hot, and optimising it triples the time of a first build.
target_compile_options(df_glue PRIVATE -O0 -Wall -Werror)

add_library(df_plugin OBJECT plugin.cpp)
target_include_directories(df_plugin PRIVATE ${PROJECT_SOURCE_DIR}/include)
# MLIR's own declarations of the entries give them C linkage and C++ results.
target_compile_options(df_plugin PRIVATE -O0 -Wall -Werror -Wno-return-type-c-linkage)
