# libheddle.a. An archive has no table of exports, so it holds one object, linked ahead of time, in which every
# name but the public ones is local.
set(prelinked "${PROJECT_BINARY_DIR}/heddle.o")
add_custom_command(OUTPUT "${prelinked}"
  COMMAND "${CMAKE_C_COMPILER}" -r -nostdlib -o "${prelinked}" "$<TARGET_OBJECTS:heddle>"
          "$<TARGET_FILE:heddle-driver>" "$<TARGET_FILE:heddle-format>" "$<TARGET_FILE:heddle-base>"
  COMMAND "${CMAKE_OBJCOPY}" --localize-hidden "${prelinked}"
  DEPENDS heddle
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(heddle-static STATIC "${prelinked}")
add_library(heddle::static ALIAS heddle-static)
set_target_properties(heddle-static PROPERTIES
  LINKER_LANGUAGE C OUTPUT_NAME heddle ARCHIVE_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
target_include_directories(heddle-static INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
