add_executable(heddle-test-gdb-host host.c)
target_link_libraries(heddle-test-gdb-host PRIVATE heddle heddle-strict)
set_target_properties(heddle-test-gdb-host PROPERTIES ENABLE_EXPORTS ON)

foreach(name cpu host sim)
  heddle_python_test(gdb ${name})
endforeach()
set_property(TEST gdb/host APPEND PROPERTY ENVIRONMENT
  "HEDDLE_GDB_HOST=$<TARGET_FILE:heddle-test-gdb-host>" "HEDDLE_LIBRARY=$<TARGET_FILE:heddle>")
