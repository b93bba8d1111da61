# The Python module, once for the build folder and once to install. Each names the library by a relative path.
set(HEDDLE_PYTHON_DIR "lib/python3/dist-packages" CACHE STRING "Where in the prefix the Python module is installed")

function(heddle_write_python_module folder home library_folder)
  file(RELATIVE_PATH HEDDLE_LIBRARY "${home}/heddle" "${library_folder}/libheddle.so.1")
  foreach(file __init__.py _c.py _tensors.py py.typed)
    configure_file(heddle/${file} "${folder}/heddle/${file}" @ONLY)
  endforeach()
endfunction()

heddle_write_python_module("${PROJECT_BINARY_DIR}/python" "${PROJECT_BINARY_DIR}/python"
  "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
cmake_path(ABSOLUTE_PATH HEDDLE_PYTHON_DIR BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}" OUTPUT_VARIABLE installed)
heddle_write_python_module("${PROJECT_BINARY_DIR}/package/python" "${installed}" "${CMAKE_INSTALL_FULL_LIBDIR}")
