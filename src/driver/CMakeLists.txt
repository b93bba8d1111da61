add_library(heddle-driver STATIC
  copy.c dispatch.c engines.c fault.c registry.c uuid.c
  host/code.c
  cpu/code.c cpu/device.c cpu/job.c cpu/memory.c cpu/pool.c cpu/queue.c cpu/tiles.c
  cuda/api.c cuda/cards.c cuda/code.c cuda/context.c cuda/device.c cuda/faults.c cuda/launch.c cuda/memory.c
  cuda/mover.c cuda/queue.c cuda/transfer.c)
target_link_libraries(heddle-driver PUBLIC heddle-format PRIVATE heddle-strict)
