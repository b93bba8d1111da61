add_executable(heddle-cli
  array.c compile.c devices.c main.c npy.c number.c options.c output.c program.c report.c run.c)
set_target_properties(heddle-cli PROPERTIES OUTPUT_NAME heddle)
target_link_libraries(heddle-cli PRIVATE heddle heddle-base heddle-strict m)
