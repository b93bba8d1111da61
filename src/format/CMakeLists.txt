# The library and the compiler must agree on everything that shapes a request or an image.
file(GLOB_RECURSE identified CONFIGURE_DEPENDS
  "${PROJECT_SOURCE_DIR}/include/heddle/kernel.h" "${PROJECT_SOURCE_DIR}/include/heddle/types.h"
  "${PROJECT_SOURCE_DIR}/src/format/*.[ch]" "${PROJECT_SOURCE_DIR}/src/compiler/*.[ch]"
  "${PROJECT_SOURCE_DIR}/src/device/*.[ch]")
add_custom_command(OUTPUT build_id.c
  COMMAND "${CMAKE_COMMAND}" "-DINPUTS=${identified}" -DOUTPUT=build_id.c -P "${PROJECT_SOURCE_DIR}/cmake/build_id.cmake"
  DEPENDS ${identified} "${PROJECT_SOURCE_DIR}/cmake/build_id.cmake"
  VERBATIM)

add_library(heddle-format STATIC build_id.c codec.c cpu_image.c image.c machine_code.c message.c opencl_image.c
  ptx_image.c request.c signature.c sim_image.c)
target_sources(heddle-format PRIVATE arch.c bundle.c facts.c input.c intrinsic.c seal.c)
target_link_libraries(heddle-format PUBLIC heddle-base PRIVATE heddle-strict)
