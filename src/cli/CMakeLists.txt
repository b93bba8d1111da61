add_executable(heddle-cli
  array.c cache.c compile.c depfile.c devices.c header.c json.c launch.c main.c npy.c number.c options.c
  output.c pixels.c png_file.c program.c progress.c report.c run.c)
set_target_properties(heddle-cli PROPERTIES OUTPUT_NAME heddle)
target_link_libraries(heddle-cli PRIVATE heddle heddle-base heddle-strict m)

find_package(PNG QUIET)
if(PNG_FOUND)
  target_link_libraries(heddle-cli PRIVATE PNG::PNG)
  set_property(SOURCE png_file.c APPEND PROPERTY COMPILE_DEFINITIONS CLI_HAS_PNG)
else()
  message(STATUS "libpng was not found, so heddle run cannot read or save pictures")
endif()
