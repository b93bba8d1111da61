# The test driver. It has a folder to itself, so that only a test which asks for it finds it.
add_library(heddle-test-cuda SHARED
  regions.c support.c
  api/call.c api/context.c api/device.c api/handles.c api/kernel.c api/memory.c api/queue.c api/settings.c
  api/stream.c api/transfer.c
  ptx/access.c ptx/control.c ptx/decode.c ptx/floating.c ptx/grid.c ptx/integer.c ptx/module.c ptx/print.c
  ptx/real.c ptx/scanner.c ptx/symbols.c ptx/sync.c ptx/variables.c)
set_target_properties(heddle-test-cuda PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(heddle-test-cuda PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
find_package(Threads REQUIRED)
target_link_libraries(heddle-test-cuda PRIVATE heddle-strict Threads::Threads m ${CMAKE_DL_LIBS})
# Whole suites run through the interpreter, so even a debug build optimizes it.
target_compile_options(heddle-test-cuda PRIVATE -O2 -ffp-contract=off -frounding-math)
# It stays loaded, to look for leaks when the process ends.
target_link_options(heddle-test-cuda PRIVATE LINKER:-z,nodelete LINKER:--no-undefined)

# ---- Its own tests ----

find_path(HEDDLE_CMOCKA_INCLUDE cmocka.h REQUIRED)
find_library(HEDDLE_CMOCKA_LIBRARY cmocka REQUIRED)
add_library(test-cuda-fixture STATIC tests/fixture.c)
target_include_directories(test-cuda-fixture SYSTEM PUBLIC "${HEDDLE_CMOCKA_INCLUDE}")
target_link_libraries(test-cuda-fixture PUBLIC
  heddle-test-cuda heddle-strict "${HEDDLE_CMOCKA_LIBRARY}" Threads::Threads m)

foreach(name api bugs execution instructions modules)
  add_executable(test-cuda-${name} tests/test_${name}.c)
  target_link_libraries(test-cuda-${name} PRIVATE test-cuda-fixture)
  set_target_properties(test-cuda-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/tests")
  add_test(NAME cuda_driver/${name} COMMAND test-cuda-${name})
  # A real driver on the library path would come before the one that the program was linked with.
  set_tests_properties(cuda_driver/${name} PROPERTIES ENVIRONMENT "LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}")
endforeach()
target_compile_options(test-cuda-instructions PRIVATE -frounding-math)

# Older headers lack some of the names. The target only tells the linter how to read the file.
add_library(test-cuda-toolkit OBJECT EXCLUDE_FROM_ALL tests/toolkit.c)
target_link_libraries(test-cuda-toolkit PRIVATE heddle-test-cuda heddle-strict)
find_path(HEDDLE_TEST_CUDA_HEADERS cuda.h HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES include)
if(HEDDLE_TEST_CUDA_HEADERS AND NOT HEDDLE_SANITIZE)
  file(STRINGS "${HEDDLE_TEST_CUDA_HEADERS}/cuda.h" is_recent REGEX "^#define CUDA_VERSION 1[3-9]")
  if(is_recent)
    add_test(NAME cuda_driver/toolkit WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" COMMAND
      "${CMAKE_C_COMPILER}" -fsyntax-only -DWITH_TOOLKIT -I. -isystem "${HEDDLE_TEST_CUDA_HEADERS}" tests/toolkit.c)
  endif()
endif()
