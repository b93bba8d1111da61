add_library(heddle-base STATIC arena.c bytes.c io.c process.c)
target_link_libraries(heddle-base PRIVATE heddle-strict)
