# What `cmake --install`, the .deb and a wheel hold. An installed copy can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(scripts ${PROJECT_BINARY_DIR}/bin/tileloom-cluster)

# pyproject.toml adds the package's Python.
if(SKBUILD)
  set_target_properties(tileloom_api PROPERTIES NO_SONAME ON)
  set_property(TARGET tileloom_api PROPERTY SOVERSION)
  install(TARGETS tileloom_api DESTINATION tileloom)
  install(TARGETS tileloom tileloom-opt DESTINATION ${SKBUILD_SCRIPTS_DIR})
  install(PROGRAMS ${scripts} DESTINATION ${SKBUILD_SCRIPTS_DIR})
  return()
endif()

set_target_properties(tileloom PROPERTIES EXPORT_NAME cli)
install(TARGETS tileloom_api tileloom EXPORT TileLoom INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS tileloom-opt)
install(PROGRAMS ${scripts} TYPE BIN)
install(DIRECTORY include/tileloom TYPE INCLUDE)
install(DIRECTORY hw-descriptions DESTINATION ${CMAKE_INSTALL_DATADIR}/tileloom)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/tileloom)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/TileLoom)
install(EXPORT TileLoom NAMESPACE TileLoom:: FILE TileLoomTargets.cmake DESTINATION ${package_folder})
configure_file(cmake/TileLoomConfig.cmake.in TileLoomConfig.cmake @ONLY)
write_basic_package_version_file(TileLoomConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/TileLoomConfig.cmake
        ${PROJECT_BINARY_DIR}/TileLoomConfigVersion.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH include_from_library ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/tileloom.pc.in tileloom.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tileloom.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The Python package loads the library through a link beside itself.
set(python_package lib/python3/dist-packages/tileloom)
file(RELATIVE_PATH library_from_python ${CMAKE_INSTALL_PREFIX}/${python_package}
     ${CMAKE_INSTALL_FULL_LIBDIR}/libtileloom.so.1)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/installed-link)
file(CREATE_LINK ${library_from_python} ${PROJECT_BINARY_DIR}/installed-link/libtileloom.so SYMBOLIC)
install(DIRECTORY tools/python/tileloom/ ${PROJECT_BINARY_DIR}/installed-link/
        DESTINATION ${python_package} PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME tileloom)
set(CPACK_PACKAGE_CONTACT "The TileLoom project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The simulator compiles the kernels that it runs.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libllvm22, gcc | c-compiler, libc6-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3, python3-numpy, make")
include(CPack)
