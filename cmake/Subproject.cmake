# For FetchContent and add_subdirectory: builds TileLoom apart, with clang, and imports
# TileLoom::tileloom and TileLoom::cli as an installed copy does. MLIR_DIR is passed on.
include(ExternalProject)

set(built ${CMAKE_CURRENT_BINARY_DIR}/build)
set(passed_on)
foreach(name MLIR_DIR CMAKE_C_COMPILER_LAUNCHER CMAKE_CXX_COMPILER_LAUNCHER)
  if(${name})
    list(APPEND passed_on -D${name}=${${name}})
  endif()
endforeach()
ExternalProject_Add(tileloom_build
  SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR}
  BINARY_DIR ${built}
  CMAKE_ARGS -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 -DBUILD_TESTING=OFF
             ${passed_on}
  BUILD_ALWAYS ON
  BUILD_BYPRODUCTS ${built}/lib/libtileloom.so.1 ${built}/bin/tileloom
  INSTALL_COMMAND "")

add_library(TileLoom::tileloom SHARED IMPORTED GLOBAL)
set_target_properties(TileLoom::tileloom PROPERTIES
  IMPORTED_LOCATION ${built}/lib/libtileloom.so.1
  INTERFACE_INCLUDE_DIRECTORIES ${CMAKE_CURRENT_SOURCE_DIR}/include)
add_executable(TileLoom::cli IMPORTED GLOBAL)
set_target_properties(TileLoom::cli PROPERTIES IMPORTED_LOCATION ${built}/bin/tileloom)
add_dependencies(TileLoom::tileloom tileloom_build)
add_dependencies(TileLoom::cli tileloom_build)
