pkg_check_modules(Check REQUIRED IMPORTED_TARGET check)
# Debian's own interpreter is the one that sees its numpy and pytest.
find_program(TILELOOM_PYTHON python3 HINTS /usr/bin REQUIRED)
find_program(TILELOOM_LIT lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)

# The whole library with nothing hidden, so that it is linked once for all tests.
file(GENERATE OUTPUT internals.c CONTENT "")
add_library(tileloom_internals SHARED ${CMAKE_CURRENT_BINARY_DIR}/internals.c)
target_link_libraries(tileloom_internals PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,tileloom_library>
                      INTERFACE tileloom_c_options)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.c)
foreach(source IN LISTS unit_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source} unit/main.c)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE tileloom_internals PkgConfig::Check)
  add_test(NAME unit/${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

file(GLOB_RECURSE lit_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     lit/*.mlir lit/*.test)
list(FILTER lit_tests EXCLUDE REGEX "/Inputs/")
foreach(name IN LISTS lit_tests)
  add_test(NAME ${name}
           COMMAND ${TILELOOM_PYTHON} ${TILELOOM_LIT} -v -Dbuild=${PROJECT_BINARY_DIR}
                   -Dllvm_tools=${LLVM_TOOLS_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${name})
endforeach()

add_executable(simulate_folder kernels/simulate_folder.c)
set_target_properties(simulate_folder PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(simulate_folder PRIVATE tileloom_internals)

file(GLOB end_to_end_tests CONFIGURE_DEPENDS e2e/test_*.py fuzz/test_*.py)
foreach(source IN LISTS end_to_end_tests)
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME e2e/${name} COMMAND ${TILELOOM_PYTHON} -B -m pytest -q -p no:cacheprovider ${source})
  set_tests_properties(e2e/${name} PROPERTIES ENVIRONMENT TILELOOM_BUILD=${PROJECT_BINARY_DIR})
endforeach()

add_subdirectory(fuzz)

add_executable(run_reference e2e/run_reference.c)
set_target_properties(run_reference PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(run_reference PRIVATE tileloom_internals)

# These see only the public library.
add_executable(api_test api/api_test.c unit/main.c)
add_executable(compile_many api/compile_many.c)
foreach(name api_test compile_many)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE tileloom_api tileloom_c_options PkgConfig::Check)
endforeach()
add_test(NAME unit/api_test COMMAND api_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

# The tests build it against an installed copy. This only gives clang-tidy its flags.
add_library(example OBJECT EXCLUDE_FROM_ALL ../docs/examples/embedding/compile_and_run.c)
target_link_libraries(example PRIVATE tileloom_c_options)

# In other builds it is only compiled, for clang-tidy and to keep up with the library.
add_library(fuzz_entries OBJECT parsers/fuzz_parser.c parsers/mutate_words.c)
target_link_libraries(fuzz_entries PUBLIC tileloom_c_options)
if(TILELOOM_SANITIZE)
  # These load the library into programs without ASan, whose heap it cannot search for pointers.
  set_tests_properties(e2e/test_embedding e2e/test_manual PROPERTIES ENVIRONMENT_MODIFICATION
                       "ASAN_OPTIONS=string_append: detect_leaks=0")
  # The fuzzer is not to be guided by its own code.
  target_compile_options(fuzz_entries PRIVATE -fno-sanitize-coverage=inline-8bit-counters,pc-table)
  add_executable(fuzz_parser)
  set_target_properties(fuzz_parser PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(fuzz_parser PRIVATE fuzz_entries tileloom_library stdc++)
  # Otherwise the C++ library would be loaded before ASan's, which must be first.
  target_link_options(fuzz_parser PRIVATE -fsanitize=fuzzer -nostdlib++)
endif()
