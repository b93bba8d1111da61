# Sets HEDDLE_PYTHON, for the tests and the benchmark.
function(heddle_python_has_numpy result candidate)
  execute_process(COMMAND "${candidate}" -c "import numpy" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(HEDDLE_PYTHON python3 HINTS /usr/bin VALIDATOR heddle_python_has_numpy DOC "A Python 3 that has NumPy")
