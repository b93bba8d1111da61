add_library(heddle-driver STATIC
  registry.c
  cpu/code.c cpu/copy.c cpu/device.c cpu/job.c cpu/memory.c cpu/pool.c cpu/queue.c cpu/tiles.c)
target_link_libraries(heddle-driver PUBLIC heddle-format PRIVATE heddle-strict)
