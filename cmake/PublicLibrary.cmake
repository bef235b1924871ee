# libtileloom.so, which exports what include/tileloom declares and the entries of an MLIR plugin.
set(exported mlirGetDialectHandle__df__ mlirGetDialectPluginInfo mlirGetPassPluginInfo)
file(GLOB public_headers CONFIGURE_DEPENDS include/tileloom/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${public_headers})
foreach(header IN LISTS public_headers)
  file(READ ${header} text)
  string(REGEX MATCHALL "tl_[a-z_]+\\(" functions "${text}")
  list(TRANSFORM functions REPLACE "\\(" "")
  list(APPEND exported ${functions})
endforeach()
set(version_script ${PROJECT_BINARY_DIR}/exported.map)
file(CONFIGURE OUTPUT ${version_script} CONTENT "{ global: ${exported}; local: *; };\n")

file(GLOB api_sources CONFIGURE_DEPENDS lib/api/*.c)
add_library(tileloom_api SHARED ${api_sources} $<TARGET_OBJECTS:df_plugin>)
set_target_properties(tileloom_api PROPERTIES OUTPUT_NAME tileloom EXPORT_NAME tileloom SOVERSION 1
                      LINK_DEPENDS ${version_script})
target_link_libraries(tileloom_api PRIVATE tileloom_library)
# MLIR keeps pointers to the passes, so the library is never unloaded.
target_link_options(tileloom_api PRIVATE LINKER:--version-script=${version_script}
                    LINKER:-z,nodelete LINKER:--gc-sections)
