# Every test is a ctest entry. One that prints TAP is counted case by case; "slow" ones need ./dev test --full.
function(heddle_python_has_numpy result candidate)
  execute_process(COMMAND "${candidate}" -c "import numpy" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(HEDDLE_PYTHON python3 HINTS /usr/bin VALIDATOR heddle_python_has_numpy REQUIRED
  DOC "A Python 3 that has NumPy")

cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)

# heddle_use_test_driver(TEST [SETTINGS]) makes cuda the test's device, and the test driver its libcuda.so.1.
function(heddle_use_test_driver test)
  set_property(TEST "${test}" APPEND PROPERTY ENVIRONMENT_MODIFICATION HEDDLE_DEVICE=set:cuda
    "HEDDLE_TEST_CUDA=set:${ARGN}" "LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:heddle-test-cuda>")
endfunction()

# heddle_use_pocl(TEST) makes opencl the test's device, and PoCL its only platform. With the sanitizers it is slow.
function(heddle_use_pocl test)
  set_property(TEST "${test}" APPEND PROPERTY ENVIRONMENT_MODIFICATION HEDDLE_DEVICE=set:opencl
    OCL_ICD_VENDORS=set:pocl.icd "POCL_CACHE_DIR=set:${PROJECT_BINARY_DIR}/pocl-cache")
  if(HEDDLE_SANITIZE)
    set_tests_properties("${test}" PROPERTIES LABELS slow)
  endif()
endfunction()

# heddle_conformance(SELECTOR [SLOW] [CARD SETTINGS] [BUNDLE ARCH] [OPTION...]) runs the whole suite on one device.
function(heddle_conformance selector)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SLOW" "CARD;BUNDLE" "")
  set(options ${arg_UNPARSED_ARGUMENTS})
  string(JOIN "," name "conformance/${selector}" ${arg_CARD} ${options})
  list(TRANSFORM options PREPEND "--with=")
  if(arg_BUNDLE)
    string(APPEND name ",bundle=${arg_BUNDLE}")
    list(APPEND options "--bundle=${arg_BUNDLE}")
  endif()
  add_test(NAME "${name}" WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    COMMAND "${HEDDLE_PYTHON}" -B tests/conformance.py $<TARGET_FILE:heddle-cli> "${selector}" --tap ${options})
  set_tests_properties("${name}" PROPERTIES PROCESSORS ${cores}
    ENVIRONMENT_MODIFICATION "HEDDLE_CACHE_DIR=set:${PROJECT_BINARY_DIR}/tests/cache")
  if(selector MATCHES "^cuda")
    heddle_use_test_driver("${name}" ${arg_CARD})
  endif()
  if(arg_SLOW)
    set_tests_properties("${name}" PROPERTIES LABELS slow)
  endif()
endfunction()

# heddle_python_test(FOLDER NAME) runs the unittest cases of tests/FOLDER/test_NAME.py.
function(heddle_python_test folder name)
  add_test(NAME "${folder}/${name}" WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/tests"
    COMMAND "${HEDDLE_PYTHON}" -B -m harness.unit "${folder}.test_${name}")
  set_tests_properties("${folder}/${name}" PROPERTIES ENVIRONMENT "HEDDLE_CLI=$<TARGET_FILE:heddle-cli>")
endfunction()

foreach(name usage run numbers npy compile options cache bundles cuda intrinsics)
  heddle_python_test(cli ${name})
endforeach()
set_property(TEST cli/bundles cli/cuda APPEND PROPERTY ENVIRONMENT "HEDDLE_TEST_DRIVER=$<TARGET_FILE:heddle-test-cuda>")

if(HEDDLE_SANITIZE)
  # The sanitizers are for the library and its clients, which borrow a plain compiler by $HEDDLE_COMPILER.
  set_target_properties(heddle-compiler PROPERTIES EXCLUDE_FROM_ALL ON)
  heddle_conformance(cpu SLOW)
  heddle_conformance(cuda SLOW)
else()
  foreach(isa x86-64-v2 x86-64-v3 x86-64-v4)
    heddle_conformance(cpu,isa=${isa})
    heddle_conformance(cpu,isa=${isa} SLOW -O0 --verify)
    heddle_conformance(cpu,isa=${isa},facts=off SLOW --verify)
  endforeach()
  heddle_conformance(cpu,facts=off)
  heddle_conformance(cpu SLOW -O1 --verify)
  heddle_conformance(cpu,threads=1 SLOW --verify)
  heddle_conformance(cuda)
  heddle_conformance(cuda,facts=off SLOW --verify)
  heddle_conformance(cuda SLOW -O0 --verify)
  heddle_conformance(cuda SLOW --inline=conservative --verify)
  heddle_conformance(cpu SLOW BUNDLE x86-64-v2)
  heddle_conformance(cuda SLOW BUNDLE sm_70)
  heddle_conformance(cuda SLOW CARD sm=70,version=11000 --verify)
  heddle_python_test(cli shipping)
  enable_language(CXX)
  set_property(TEST cli/shipping APPEND PROPERTY ENVIRONMENT "CC=${CMAKE_C_COMPILER}" "CXX=${CMAKE_CXX_COMPILER}")
  heddle_python_test(compiler cpu_code)
  heddle_python_test(compiler ptx_code)
  heddle_python_test(compiler refusals)
  heddle_python_test(compiler process)
  heddle_python_test(harness harness)
  heddle_python_test(differential tester)

  add_test(NAME examples/saxpy WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/examples" COMMAND heddle-example-saxpy)
  set_tests_properties(examples/saxpy PROPERTIES PASS_REGULAR_EXPRESSION "^6 9 12\n$" ENVIRONMENT HEDDLE_DEVICE=cpu)
  foreach(device cpu cuda)
    add_test(NAME examples/intrinsics,${device} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/examples"
      COMMAND heddle-example-intrinsics)
    set_tests_properties(examples/intrinsics,${device} PROPERTIES ENVIRONMENT HEDDLE_DEVICE=${device}
      PASS_REGULAR_EXPRESSION "^CRC-32C e3069283, e\\^9 8103\\.1\n$")
  endforeach()
  heddle_use_test_driver(examples/intrinsics,cuda)
  # These two verify their own results.
  if(TARGET heddle-demo)
    add_test(NAME examples/demo COMMAND heddle-demo)
    set_tests_properties(examples/demo PROPERTIES ENVIRONMENT HEDDLE_DEVICE=cpu)
  endif()
  if(TARGET heddle-bench)
    add_test(NAME bench/small COMMAND heddle-bench --small)
    set_tests_properties(bench/small PROPERTIES LABELS slow)
  endif()
endif()
add_subdirectory(cuda_driver)
if(NOT HEDDLE_SANITIZE)
  add_subdirectory(gdb)
  add_subdirectory(ptx)
endif()
if(TARGET heddle-bench)
  # The driver's version is as new as any nvcc, whose PTX it must read. The pattern is a printed time.
  add_test(NAME bench/cuda COMMAND heddle-bench --device cuda)
  set_tests_properties(bench/cuda PROPERTIES LABELS slow FAIL_REGULAR_EXPRESSION "\nsaxpy +[0-9]+\\.[0-9]")
  heddle_use_test_driver(bench/cuda version=13010)
endif()
