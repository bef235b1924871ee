cmake_minimum_required(VERSION 3.24)

# Another project gets the finished library, whatever its own compilers and flags.
if(NOT CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  include(cmake/Subproject.cmake)
  return()
endif()

if(NOT DEFINED CMAKE_C_COMPILER AND NOT DEFINED ENV{CC})
  set(CMAKE_C_COMPILER clang-22)
endif()
if(NOT DEFINED CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  set(CMAKE_CXX_COMPILER clang++-22)
endif()
set(CMAKE_BUILD_TYPE Release CACHE STRING "Release or Debug")
project(TileLoom VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Compiler of tile programs for spatial accelerators")

# MLIR derives trait identities from the compiler's spelling of type names, and Debian built it
# with clang. Glue built by g++ links, then fails at run time.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "The C++ glue needs clang++: set CXX to clang++-22.")
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
# Assertions stay on in every build.
set(CMAKE_C_FLAGS_RELEASE "-O2")
option(TILELOOM_SANITIZE "Build with ASan, UBSan, line counts and the fuzzers" OFF)
if(TILELOOM_SANITIZE)
  include(cmake/Sanitize.cmake)
endif()

if(MLIR_DIR AND NOT EXISTS ${MLIR_DIR}/MLIRConfig.cmake)
  message(FATAL_ERROR "MLIR_DIR is ${MLIR_DIR}, which holds no MLIRConfig.cmake.")
endif()
execute_process(COMMAND llvm-config-22 --libdir OUTPUT_VARIABLE llvm_libdir
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(MLIR REQUIRED CONFIG HINTS ${llvm_libdir}/cmake/mlir)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "${MLIR_DIR} is MLIR ${LLVM_VERSION_MAJOR}; set MLIR_DIR to that of MLIR 22.")
endif()
find_package(LibXml2 REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Jansson REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(NLopt REQUIRED IMPORTED_TARGET nlopt)
pkg_check_modules(Yaml REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(MuParser REQUIRED IMPORTED_TARGET muparser)
find_package(SQLite3 REQUIRED)
include_directories(SYSTEM ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})

add_library(tileloom_c_options INTERFACE)
target_include_directories(tileloom_c_options INTERFACE lib dialects include)
target_compile_definitions(tileloom_c_options INTERFACE _GNU_SOURCE TL_VERSION="${PROJECT_VERSION}")
target_compile_options(tileloom_c_options INTERFACE -Wall -Wextra -Wshadow -Wmissing-prototypes
                       -Wno-missing-field-initializers -Werror)
target_link_libraries(tileloom_c_options INTERFACE LibXml2::LibXml2 PkgConfig::Jansson
                      Threads::Threads m ${CMAKE_DL_LIBS})

add_subdirectory(dialects)

include(cmake/Resources.cmake)
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS lib/*.c)
list(FILTER library_sources EXCLUDE REGEX "/lib/api/[^/]*$|/resources/")
# Compiled into the library, and also shipped with host programs.
list(APPEND library_sources lib/runtime/resources/tileloom_layout.c)
tileloom_embed_resources(resource_table)
# Everything but the public API. The tools and libtileloom.so each link it in.
add_library(tileloom_library STATIC ${library_sources} ${resource_table} $<TARGET_OBJECTS:df_glue>)
# Naming the C API's targets instead of their files would pull in all of MLIR's static archives.
foreach(part Transforms RegisterEverything ExecutionEngine Linalg IR)
  target_link_libraries(tileloom_library PRIVATE $<TARGET_FILE:MLIRCAPI${part}>)
endforeach()
target_link_libraries(tileloom_library PUBLIC tileloom_c_options
                      PRIVATE $<TARGET_FILE:MLIRExecutionEngine> MLIR LLVM PkgConfig::NLopt
                              SQLite::SQLite3 PkgConfig::Yaml PkgConfig::MuParser)

foreach(tool tileloom tileloom-opt)
  file(GLOB tool_sources CONFIGURE_DEPENDS tools/${tool}/*.c tools/common/*.c)
  add_executable(${tool} ${tool_sources})
  target_link_libraries(${tool} PRIVATE tileloom_library)
endforeach()
configure_file(tools/tileloom-cluster/tileloom-cluster bin/tileloom-cluster COPYONLY)

include(cmake/PublicLibrary.cmake)
include(cmake/Install.cmake)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(test)
endif()
