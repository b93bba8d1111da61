# What `cmake --install` and CPack give. No file names the prefix, so the tree can be moved. docs/install.md has
# the layout. The component `runtime` is all that a program with bundles needs.
include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/heddle")
set(staged "${PROJECT_BINARY_DIR}/package")

# ---- Libraries, programs and headers ----

file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(heddle-cli PROPERTIES EXPORT_NAME cli INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
set_target_properties(heddle-compiler PROPERTIES EXPORT_NAME compiler INSTALL_RPATH_USE_LINK_PATH ON)
set_target_properties(heddle-static PROPERTIES EXPORT_NAME static)
set_target_properties(heddle-algorithms PROPERTIES EXPORT_NAME algorithms INSTALL_RPATH "$ORIGIN")
set_target_properties(heddle-algorithms-static PROPERTIES EXPORT_NAME algorithms-static)

install(TARGETS heddle heddle-static heddle-algorithms heddle-algorithms-static heddle-cli EXPORT heddle
  LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
  ARCHIVE COMPONENT development
  RUNTIME COMPONENT development
  INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(TARGETS heddle-compiler EXPORT heddle RUNTIME DESTINATION "${CMAKE_INSTALL_LIBDIR}" COMPONENT development)
install(DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/heddle" TYPE LIB COMPONENT development)
install(DIRECTORY include/heddle TYPE INCLUDE COMPONENT development)
install(DIRECTORY "${staged}/python/heddle" DESTINATION "${HEDDLE_PYTHON_DIR}" COMPONENT development)
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/libheddle1" RENAME copyright COMPONENT runtime)
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/libheddle-dev" RENAME copyright
  COMPONENT development)

# ---- For CMake and pkg-config ----

install(EXPORT heddle NAMESPACE heddle:: FILE heddle-targets.cmake DESTINATION "${package_folder}"
  COMPONENT development)
write_basic_package_version_file("${staged}/heddle-config-version.cmake" COMPATIBILITY SameMajorVersion)
install(FILES cmake/heddle-config.cmake cmake/heddle-kernels.cmake "${staged}/heddle-config-version.cmake"
  DESTINATION "${package_folder}" COMPONENT development)

file(RELATIVE_PATH lib_to_include "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
file(RELATIVE_PATH lib_to_bin "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_BINDIR}")
foreach(file heddle.pc heddle-algorithms.pc)
  configure_file(cmake/${file}.in "${staged}/${file}" @ONLY)
  install(FILES "${staged}/${file}" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig" COMPONENT development)
endforeach()

# ---- The man page ----

add_custom_command(OUTPUT "${staged}/heddle.1"
  COMMAND "${CMAKE_COMMAND}" "-DHEDDLE=$<TARGET_FILE:heddle-cli>" "-DVERSION=${PROJECT_VERSION}"
          "-DTEMPLATE=${PROJECT_SOURCE_DIR}/docs/heddle.1.in" "-DOUTPUT=${staged}/heddle.1"
          -P "${PROJECT_SOURCE_DIR}/cmake/man_page.cmake"
  DEPENDS heddle-cli docs/heddle.1.in cmake/man_page.cmake
  VERBATIM)
add_custom_target(heddle-man-page ALL DEPENDS "${staged}/heddle.1")
install(FILES "${staged}/heddle.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1" COMPONENT development)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/packages.cmake)
endif()
