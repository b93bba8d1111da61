if(NOT HEDDLE_INSTALL OR HEDDLE_SANITIZE)
  return()
endif()
foreach(name tree fetch packages)
  heddle_python_test(install ${name})
  set_property(TEST install/${name} APPEND PROPERTY ENVIRONMENT
    "HEDDLE_BUILD=${PROJECT_BINARY_DIR}" "HEDDLE_LIBDIR=${CMAKE_INSTALL_LIBDIR}")
endforeach()
# Both installing and packing write their lists into the build folder.
set_tests_properties(install/tree install/packages PROPERTIES RESOURCE_LOCK install)
set_tests_properties(install/fetch install/packages PROPERTIES LABELS slow)
