# Puts the headers of .cu files in FOLDER: those that lie here, and the ones of a single line.
function(heddle_write_cu_headers folder)
  set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${here}" "${here}/*.h")
  foreach(header IN LISTS headers)
    configure_file("${here}/${header}" "${folder}/${header}" COPYONLY)
  endforeach()

  foreach(header cuda.h cuda_runtime_api.h device_atomic_functions.h device_functions.h device_launch_parameters.h
                 math_functions.h vector_functions.h vector_types.h new)
    file(CONFIGURE OUTPUT "${folder}/${header}" CONTENT "/* cuda_runtime.h has declared all that Heddle has of this. */\n")
  endforeach()
  foreach(name assert float inttypes limits math stddef stdint stdio stdlib string)
    file(CONFIGURE OUTPUT "${folder}/c${name}" CONTENT "#include <${name}.h>\n")
  endforeach()

  set(refusals
    mma.h "tensor cores" cuda_fp8.h "8-bit floats" cuda_pipeline.h "asynchronous copies"
    cooperative_groups.h "cooperative groups" curand_kernel.h cuRAND cub/cub.cuh CUB
    cuda/atomic libcu++ cuda/barrier libcu++ cuda/pipeline libcu++)
  while(refusals)
    list(POP_FRONT refusals header what)
    # After an #error, Clang would go on to report each use.
    file(CONFIGURE OUTPUT "${folder}/${header}" CONTENT
      "#pragma clang diagnostic fatal \"-W#warnings\"\n#warning <${header}>: Heddle does not support ${what}\n")
  endwhile()
endfunction()
