add_executable(heddle-cli
  array.c cache.c compile.c depfile.c devices.c header.c json.c main.c npy.c number.c options.c output.c program.c report.c run.c)
set_target_properties(heddle-cli PROPERTIES OUTPUT_NAME heddle)
target_link_libraries(heddle-cli PRIVATE heddle heddle-base heddle-strict m)
