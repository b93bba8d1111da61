add_library(heddle-base STATIC
  arena.c bytes.c debugger.c environment.c error.c io.c machine.c pages.c process.c server.c stack.c text.c thread.c)
target_link_libraries(heddle-base PRIVATE heddle-strict)
