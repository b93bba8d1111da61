# Checks that the library exports exactly what the headers declare, and needs only the C library.
# Takes NM, READELF, LIBRARY and INCLUDE.
file(READ "${INCLUDE}/heddle/heddle.h" header)
file(READ "${INCLUDE}/heddle/cuda.h" cuda_header)
file(READ "${INCLUDE}/heddle/opencl.h" opencl_header)
string(REGEX MATCHALL "\nHD_API [^(]*\\(" declared "${header}${cuda_header}${opencl_header}")
list(TRANSFORM declared REPLACE ".*[ *](hd_[a-z_0-9]+)\\(" "\\1")
list(SORT declared)

execute_process(COMMAND "${NM}" --dynamic --defined-only --format=just-symbols "${LIBRARY}"
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n]+" exported "${symbols}")
list(SORT exported)
if(NOT exported STREQUAL declared)
  message(SEND_ERROR "exported: ${exported}\ndeclared: ${declared}")
endif()

execute_process(COMMAND "${READELF}" --dynamic "${LIBRARY}" OUTPUT_VARIABLE dynamic COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "lib[a-z_+-]+\\.so[.0-9]*" named "${dynamic}")
if(NOT named STREQUAL "libc.so.6;libheddle.so.1")
  message(SEND_ERROR "the library's dynamic section names ${named}")
endif()
