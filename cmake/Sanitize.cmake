# One build for AddressSanitizer, UBSan, libFuzzer and line coverage. The C++ glue is left alone,
# since it shares inline code with an MLIR that has no sanitizer.
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -shared-libsan)
# Marks go straight to the file, so those of the simulator's forked processes are kept.
set(profile -fprofile-instr-generate=${PROJECT_BINARY_DIR}/profiles/%m.profraw -fprofile-continuous)
# Counts would race between threads, and lines that never ran would then seem to have.
set(line_marks -fcoverage-mapping "SHELL:-mllvm -enable-single-byte-coverage")
# Tracing comparisons would slow the whole suite. libFuzzer still sees those of strings.
set(fuzzer_guidance -fsanitize-coverage=inline-8bit-counters,pc-table)
execute_process(COMMAND ${CMAKE_C_COMPILER} -print-resource-dir OUTPUT_VARIABLE clang_files
                OUTPUT_STRIP_TRAILING_WHITESPACE)

set(CMAKE_C_FLAGS_RELEASE "-O1 -gline-tables-only -fno-omit-frame-pointer")
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C>:${sanitizers};${profile};${line_marks};${fuzzer_guidance}>")
add_link_options(${sanitizers} ${profile} LINKER:-rpath,${clang_files}/lib/linux)
