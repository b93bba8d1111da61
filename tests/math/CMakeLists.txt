# MPFR is optional, since ./dev gpu-check installs nothing.
find_path(HEDDLE_MPFR_INCLUDE mpfr.h)
find_library(HEDDLE_MPFR_LIBRARY mpfr)
if(NOT HEDDLE_MPFR_INCLUDE OR NOT HEDDLE_MPFR_LIBRARY)
  add_test(NAME math/accuracy COMMAND "${CMAKE_COMMAND}" -E echo "ok 1 - every function # SKIP MPFR is not installed")
  return()
endif()

add_executable(math-accuracy arguments.c main.c references.c)
target_include_directories(math-accuracy SYSTEM PRIVATE "${HEDDLE_MPFR_INCLUDE}")
target_compile_definitions(math-accuracy PRIVATE "KERNEL_FILE=\"${CMAKE_CURRENT_SOURCE_DIR}/kernel.c\"")
target_link_libraries(math-accuracy PRIVATE heddle heddle-strict "${HEDDLE_MPFR_LIBRARY}" m)
set_target_properties(math-accuracy PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

# One run serves all devices, since the true values take most of the time.
set(devices cpu,isa=x86-64-v2 cpu,isa=x86-64-v3 cpu,isa=x86-64-v4 sim cuda opencl)
add_test(NAME math/accuracy,sample COMMAND math-accuracy 1200 ${devices})
add_test(NAME math/accuracy COMMAND math-accuracy 50000 ${devices})
set_tests_properties(math/accuracy PROPERTIES LABELS slow)
foreach(test math/accuracy,sample math/accuracy)
  set_tests_properties(${test} PROPERTIES ENVIRONMENT HEDDLE_CACHE_DIR=off)
  heddle_use_test_driver(${test})
  heddle_use_pocl(${test})
endforeach()
