# heddle_ptxas_test([OPTION]) has ptxas assemble every conformance kernel, as a slow test.
function(heddle_ptxas_test)
  set(options ${ARGN})
  string(JOIN "," name "ptx/assemble" ${options})
  list(TRANSFORM options PREPEND "--with=")
  add_test(NAME "${name}" WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/tests"
    COMMAND "${HEDDLE_PYTHON}" -B -m ptx.assemble $<TARGET_FILE:heddle-cli> ${options})
  set_tests_properties("${name}" PROPERTIES PROCESSORS ${cores} LABELS slow)
endfunction()

add_test(NAME ptx/assemble,sample WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/tests"
  COMMAND "${HEDDLE_PYTHON}" -B -m ptx.assemble $<TARGET_FILE:heddle-cli> --sample)
set_tests_properties(ptx/assemble,sample PROPERTIES PROCESSORS ${cores})
heddle_ptxas_test()
heddle_ptxas_test(-O0)
heddle_ptxas_test(--fast-math)
heddle_ptxas_test(--inline=conservative -g)
