add_executable(heddle-example-saxpy saxpy_host.c)
target_link_libraries(heddle-example-saxpy PRIVATE heddle heddle-strict)

add_executable(heddle-example-intrinsics intrinsics_host.c)
target_link_libraries(heddle-example-intrinsics PRIVATE heddle heddle-strict)

find_package(CUDAToolkit QUIET)
if(TARGET CUDA::cublas AND TARGET CUDA::cudart)
  add_executable(heddle-example-cublas cublas_host.c)
  target_link_libraries(heddle-example-cublas PRIVATE heddle heddle-strict CUDA::cublas CUDA::cudart)
else()
  message(STATUS "The CUDA toolkit's cuBLAS was not found, so heddle-example-cublas is left out")
endif()

find_package(PNG QUIET)
if(NOT PNG_FOUND)
  message(STATUS "libpng was not found, so heddle-demo is left out")
  return()
endif()

# The plain loop gets all that the host's compiler can do without changing results more than Heddle may.
set(loop_flags -O3 -march=native)
list(JOIN loop_flags " " loop_flags_text)
add_executable(heddle-demo demo.c)
target_compile_options(heddle-demo PRIVATE ${loop_flags} -ffp-contract=fast -fno-math-errno -fno-trapping-math)
target_compile_definitions(heddle-demo PRIVATE
  "DEMO_KERNEL_FILE=\"${CMAKE_CURRENT_SOURCE_DIR}/weave.c\""
  "DEMO_LOOP_COMPILER=\"${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}, ${loop_flags_text}\"")
target_link_libraries(heddle-demo PRIVATE heddle heddle-strict PNG::PNG m)
