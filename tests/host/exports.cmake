# Checks that a library exports exactly what its headers declare, and needs no other libraries than it should.
# Takes NM, READELF, LIBRARY, INCLUDE, and the comma-separated HEADERS and NAMED.
string(REPLACE "," ";" HEADERS "${HEADERS}")
string(REPLACE "," ";" NAMED "${NAMED}")
set(text "")
foreach(name IN LISTS HEADERS)
  file(READ "${INCLUDE}/heddle/${name}" header)
  string(APPEND text "${header}")
endforeach()
string(REGEX MATCHALL "\nHD_API [^(]*\\(" declared "${text}")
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
if(NOT named STREQUAL NAMED)
  message(SEND_ERROR "the library's dynamic section names ${named}")
endif()
