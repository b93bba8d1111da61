# libheddle.a and libheddle-algorithms.a. An archive has no table of exports, so it holds one object, linked ahead
# of time, in which every name but the public ones is local.
function(heddle_add_static_library target shared)
  set(prelinked "${PROJECT_BINARY_DIR}/${shared}.o")
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
  add_custom_command(OUTPUT "${prelinked}"
    COMMAND "${CMAKE_C_COMPILER}" -r -nostdlib -o "${prelinked}" "$<TARGET_OBJECTS:${shared}>" ${archives}
    COMMAND "${CMAKE_OBJCOPY}" --localize-hidden "${prelinked}"
    DEPENDS ${shared}
    COMMAND_EXPAND_LISTS VERBATIM)
  add_library(${target} STATIC "${prelinked}")
  set_target_properties(${target} PROPERTIES
    LINKER_LANGUAGE C OUTPUT_NAME ${shared} ARCHIVE_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
  target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
endfunction()

heddle_add_static_library(heddle-static heddle heddle-driver heddle-format heddle-base)
add_library(heddle::static ALIAS heddle-static)

heddle_add_static_library(heddle-algorithms-static heddle-algorithms heddle-base)
add_library(heddle::algorithms-static ALIAS heddle-algorithms-static)
target_link_libraries(heddle-algorithms-static INTERFACE heddle-static)
