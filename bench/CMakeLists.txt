find_package(OpenMP REQUIRED COMPONENTS C)

# Fast math lets the compiler vectorize the loops' sums and math calls. Heddle and OpenCL run without it.
set(loop_flags -O3 -march=native -ffast-math)
set(families algebra.c data.c images.c primitives.c simulation.c)
list(TRANSFORM families PREPEND loops/ OUTPUT_VARIABLE loops)
list(TRANSFORM families PREPEND workloads/ OUTPUT_VARIABLE workloads)
add_library(heddle-bench-openmp MODULE ${loops})
target_compile_options(heddle-bench-openmp PRIVATE ${loop_flags})
target_include_directories(heddle-bench-openmp PRIVATE $<TARGET_PROPERTY:heddle,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(heddle-bench-openmp PRIVATE heddle-strict OpenMP::OpenMP_C m)
list(JOIN loop_flags " " loop_flags_text)

add_executable(heddle-bench
  card.c code.c job.c loading.c main.c memory.c opencl.c peer.c peer_heddle.c peer_loops.c peer_nvcc.c
  simulator.c speed.c starts.c support.c table.c toolkit.c workloads/describe.c workloads/list.c ${workloads})
add_dependencies(heddle-bench heddle-bench-openmp)
target_compile_definitions(heddle-bench PRIVATE
  "BENCH_KERNEL_FOLDER=\"${CMAKE_CURRENT_SOURCE_DIR}/kernels\""
  "BENCH_NVCC_HEADERS=\"${CMAKE_CURRENT_SOURCE_DIR}/nvcc\""
  "BENCH_LOOP_MODULE=\"$<TARGET_FILE:heddle-bench-openmp>\""
  "BENCH_LOOP_COMPILER=\"${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION} ${loop_flags_text}\"")
target_link_libraries(heddle-bench PRIVATE heddle heddle-base heddle-strict OpenMP::OpenMP_C m ${CMAKE_DL_LIBS})

find_package(OpenCL)
if(OpenCL_FOUND)
  target_sources(heddle-bench PRIVATE peer_opencl.c)
  target_compile_definitions(heddle-bench PRIVATE BENCH_HAS_OPENCL)
  target_link_libraries(heddle-bench PRIVATE OpenCL::OpenCL)
endif()
