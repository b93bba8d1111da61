# heddle_example(NAME [LIBRARY...]) builds the folder NAME as heddle-example-NAME. Its kernels.c is compiled when it runs.
function(heddle_example name)
  add_executable(heddle-example-${name} ${name}/main.c)
  target_compile_definitions(heddle-example-${name} PRIVATE "KERNEL_FILE=\"${CMAKE_CURRENT_SOURCE_DIR}/${name}/kernels.c\"")
  target_link_libraries(heddle-example-${name} PRIVATE ${ARGN} heddle heddle-strict m)
endfunction()

add_executable(heddle-example-saxpy saxpy_host.c)
target_link_libraries(heddle-example-saxpy PRIVATE heddle heddle-strict)

heddle_example(matmul)
heddle_example(monte_carlo heddle-algorithms)
heddle_example(transformer)
heddle_example(two_devices)
heddle_example(intrinsics)

add_subdirectory(bundle)
target_link_libraries(heddle-example-bundle PRIVATE heddle-strict)

find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
  heddle_example(heat_mpi MPI::MPI_C)
  target_sources(heddle-example-heat_mpi PRIVATE heat_mpi/block.c)
else()
  message(STATUS "MPI was not found, so heddle-example-heat_mpi is left out")
endif()

find_package(CUDAToolkit QUIET)
if(TARGET CUDA::cublas AND TARGET CUDA::cudart)
  heddle_example(cublas CUDA::cublas CUDA::cudart)
else()
  message(STATUS "The CUDA toolkit's cuBLAS was not found, so heddle-example-cublas is left out")
endif()

find_package(PNG QUIET)
if(NOT PNG_FOUND)
  message(STATUS "libpng was not found, so heddle-demo and the examples with pictures are left out")
  return()
endif()

heddle_example(filter PNG::PNG)
heddle_example(nbody PNG::PNG)

# The plain loop gets all that the host's compiler can do without changing results more than Heddle may.
set(loop_flags -O3 -march=native)
list(JOIN loop_flags " " loop_flags_text)
add_executable(heddle-demo demo/main.c)
target_compile_options(heddle-demo PRIVATE ${loop_flags} -ffp-contract=fast -fno-math-errno -fno-trapping-math)
target_compile_definitions(heddle-demo PRIVATE
  "DEMO_KERNEL_FILE=\"${CMAKE_CURRENT_SOURCE_DIR}/demo/weave.c\""
  "DEMO_LOOP_COMPILER=\"${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}, ${loop_flags_text}\"")
target_link_libraries(heddle-demo PRIVATE heddle heddle-strict PNG::PNG m)
