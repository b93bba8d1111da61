# heddle_add_kernels(TARGET FILE... [EMIT header|bundle] [OUTPUT_DIRECTORY DIR] [ARCHS ARCH...]
#                    [DEFINES NAME[=VALUE]...] [INCLUDE_DIRECTORIES DIR...] [OPTIONS FLAG...])
#
# Compiles each kernel file before TARGET is built, and again when it, a header that it includes, or Heddle has
# changed. docs/install.md has the rest.
function(heddle_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "EMIT;OUTPUT_DIRECTORY" "ARCHS;DEFINES;INCLUDE_DIRECTORIES;OPTIONS")
  if(NOT TARGET "${target}")
    message(FATAL_ERROR "heddle_add_kernels: '${target}' is not a target")
  endif()
  if(NOT arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "heddle_add_kernels: no kernel file follows '${target}'")
  endif()
  if(NOT DEFINED arg_EMIT OR arg_EMIT STREQUAL "header")
    set(kind header)
    set(suffix .hdb.h)
    set(folder "heddle-kernels/${target}")
  elseif(arg_EMIT STREQUAL "bundle")
    set(kind bundle)
    set(suffix .hdb)
    set(folder .)
  else()
    message(FATAL_ERROR "heddle_add_kernels: EMIT is '${arg_EMIT}', not header or bundle")
  endif()
  if(arg_OUTPUT_DIRECTORY)
    set(folder "${arg_OUTPUT_DIRECTORY}")
  endif()
  get_filename_component(folder "${folder}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")

  list(TRANSFORM arg_ARCHS PREPEND --arch=)
  list(TRANSFORM arg_DEFINES PREPEND -D)
  set(flags ${arg_ARCHS} ${arg_DEFINES} ${arg_OPTIONS})
  foreach(directory IN LISTS arg_INCLUDE_DIRECTORIES)
    get_filename_component(directory "${directory}" ABSOLUTE)
    list(APPEND flags "-I${directory}")
  endforeach()

  set(outputs "")
  foreach(file IN LISTS arg_UNPARSED_ARGUMENTS)
    get_filename_component(file "${file}" ABSOLUTE)
    get_filename_component(name "${file}" NAME_WLE)
    set(output "${folder}/${name}${suffix}")
    get_property(taken GLOBAL PROPERTY HEDDLE_KERNEL_OUTPUTS)
    if(output IN_LIST taken)
      message(FATAL_ERROR "heddle_add_kernels: ${output} is made twice; give one its own OUTPUT_DIRECTORY")
    endif()
    set_property(GLOBAL APPEND PROPERTY HEDDLE_KERNEL_OUTPUTS "${output}")
    list(APPEND outputs "${output}")
    add_custom_command(OUTPUT "${output}"
      COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
      COMMAND heddle::cli compile "${file}" --emit ${kind} -o "${output}" --depfile "${output}.d" ${flags}
      DEPENDS "${file}" heddle::cli heddle::compiler
      DEPFILE "${output}.d"
      COMMENT "Compiling the kernels of ${name}"
      VERBATIM)
  endforeach()

  # A target of their own, so that TARGET may be from another folder.
  list(LENGTH taken number)
  add_custom_target("${target}-kernels-${number}" DEPENDS ${outputs})
  add_dependencies("${target}" "${target}-kernels-${number}")
  if(kind STREQUAL "header")
    target_include_directories("${target}" PRIVATE "${folder}")
  endif()
endfunction()
