# Builds the shipped descriptions and every lib/*/resources folder into the library, so that the
# tools work wherever they are copied. See support/resource.h.
function(tileloom_embed_resources output_variable)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} hw-descriptions/* lib/*)
  list(FILTER files INCLUDE REGEX "^hw-descriptions/|/resources/")
  set(source "#include \"support/resource.h\"\n")
  set(rows "")
  set(paths "")
  foreach(name IN LISTS files)
    string(MAKE_C_IDENTIFIER "tl_embedded_${name}" symbol)
    set(path ${PROJECT_SOURCE_DIR}/${name})
    string(APPEND source
           "__asm__(\".pushsection .rodata\\n${symbol}: .incbin \\\"${path}\\\"\\n"
           ".byte 0\\n.popsection\");\n"
           "extern const char ${symbol}[] __attribute__((visibility(\"hidden\")));\n")
    string(APPEND rows "  {\"${name}\", ${symbol}},\n")
    list(APPEND paths ${path})
  endforeach()
  string(APPEND source "const tl_resource tl_resources[] = {\n${rows}  {0, 0}};\n")
  set(output ${PROJECT_BINARY_DIR}/resources.c)
  file(GENERATE OUTPUT ${output} CONTENT "${source}")
  set_source_files_properties(${output} PROPERTIES OBJECT_DEPENDS "${paths}")
  set(${output_variable} ${output} PARENT_SCOPE)
endfunction()
