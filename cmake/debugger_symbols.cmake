# gdb finds kernels by two symbols of LIBRARY (src/base/debugger.c). They cannot be exported, since another JIT in
# the process would then bind to them. This copies them to a section that gdb reads and that strip leaves alone.
set(symbols "${LIBRARY}.symbols")
execute_process(COMMAND "${OBJCOPY}" --only-keep-debug "${LIBRARY}" "${symbols}" COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND "${OBJCOPY}" --strip-all --keep-symbol=__jit_debug_descriptor
  --keep-symbol=__jit_debug_register_code "${symbols}" COMMAND_ERROR_IS_FATAL ANY)
file(ARCHIVE_CREATE OUTPUT "${symbols}.xz" PATHS "${symbols}" FORMAT raw COMPRESSION XZ)
execute_process(COMMAND "${OBJCOPY}" --add-section ".gnu_debugdata=${symbols}.xz" "${LIBRARY}"
  COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE "${symbols}" "${symbols}.xz")
