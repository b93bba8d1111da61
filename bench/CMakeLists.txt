find_package(OpenMP REQUIRED COMPONENTS C)

# Fast math lets the compiler vectorize the loops' sums and math calls. Heddle and OpenCL run without it.
set(loop_flags -O3 -march=native -ffast-math)
set_source_files_properties(loops.c PROPERTIES COMPILE_OPTIONS "${loop_flags}")
list(JOIN loop_flags " " loop_flags_text)

add_executable(heddle-bench
  card.c code.c job.c loading.c loops.c main.c memory.c opencl.c peer.c peer_heddle.c peer_nvcc.c peer_openmp.c
  simulator.c speed.c starts.c support.c table.c toolkit.c workloads.c)
target_compile_definitions(heddle-bench PRIVATE
  "BENCH_KERNEL_FOLDER=\"${CMAKE_CURRENT_SOURCE_DIR}/kernels\""
  "BENCH_NVCC_HEADERS=\"${CMAKE_CURRENT_SOURCE_DIR}/nvcc\""
  "BENCH_LOOP_COMPILER=\"${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION} ${loop_flags_text}\"")
target_link_libraries(heddle-bench PRIVATE heddle heddle-base heddle-strict OpenMP::OpenMP_C m ${CMAKE_DL_LIBS})

find_package(OpenCL)
if(OpenCL_FOUND)
  target_sources(heddle-bench PRIVATE peer_opencl.c)
  target_compile_definitions(heddle-bench PRIVATE BENCH_HAS_OPENCL)
  target_link_libraries(heddle-bench PRIVATE OpenCL::OpenCL)
endif()
