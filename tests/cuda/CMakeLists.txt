# What only the cuda device has. ctest runs these through the test driver. With HEDDLE_DEVICE=cuda they also run
# on a real card, but for those that need the test driver's settings.
add_library(cuda-support STATIC native.c)
target_link_libraries(cuda-support PUBLIC host-support heddle-driver ${CMAKE_DL_LIBS})
target_include_directories(cuda-support PUBLIC ../host)

foreach(name cards declarations failures interop kernels memory vulkan)
  add_executable(cuda-${name} test_${name}.c)
  target_link_libraries(cuda-${name} PRIVATE cuda-support)
  set_target_properties(cuda-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  add_test(NAME cuda/${name} COMMAND cuda-${name})
  heddle_use_test_driver(cuda/${name})
endforeach()

find_package(Vulkan QUIET)
if(Vulkan_FOUND)
  target_link_libraries(cuda-vulkan PRIVATE Vulkan::Vulkan)
  target_compile_definitions(cuda-vulkan PRIVATE HAS_VULKAN)
endif()

find_path(HEDDLE_TEST_CUDA_HEADERS cuda.h HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES include)
if(HEDDLE_TEST_CUDA_HEADERS)
  target_include_directories(cuda-declarations SYSTEM PRIVATE "${HEDDLE_TEST_CUDA_HEADERS}")
  target_compile_definitions(cuda-declarations PRIVATE HAS_CUDA_H)
endif()

add_executable(cuda-write-mover write_mover.c)
target_link_libraries(cuda-write-mover PRIVATE heddle-driver heddle-strict)
set_target_properties(cuda-write-mover PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
function(heddle_tool_runs result candidate)
  execute_process(COMMAND "${candidate}" --version RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(HEDDLE_MOVER_PTXAS ptxas HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin
  VALIDATOR heddle_tool_runs)
if(HEDDLE_MOVER_PTXAS)
  add_test(NAME cuda/mover COMMAND sh -c [["$0" >mover.ptx && "$1" -arch=sm_80 --warning-as-error -o mover.cubin mover.ptx]]
    $<TARGET_FILE:cuda-write-mover> "${HEDDLE_MOVER_PTXAS}")
else()
  add_test(NAME cuda/mover COMMAND "${CMAKE_COMMAND}" -E echo "ok 1 - assembles # SKIP ptxas is not installed")
endif()
