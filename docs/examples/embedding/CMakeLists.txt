cmake_minimum_required(VERSION 3.24)
project(Embedding LANGUAGES C CXX)

find_package(TileLoom 0.1 REQUIRED)

add_executable(compile_and_run compile_and_run.c)
target_link_libraries(compile_and_run PRIVATE TileLoom::tileloom)

# This one has an MlirContext of its own, so it links the MLIR that TileLoom uses.
find_package(MLIR REQUIRED CONFIG HINTS ${TileLoom_MLIR_DIR})
add_executable(own_context own_context.cpp)
target_include_directories(own_context SYSTEM PRIVATE ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
target_link_libraries(own_context PRIVATE TileLoom::tileloom
                      $<TARGET_FILE:MLIRCAPIRegisterEverything> $<TARGET_FILE:MLIRCAPIIR> MLIR LLVM)
