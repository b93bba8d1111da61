# Checks that wrong uses of the header's macros do not compile, where the right use beside each does. Prints TAP.
# Takes COMPILER, LANGUAGE, STANDARD, INCLUDE and SCRATCH.
string(REPEAT ", 1" 32 thirty_two)
set(cases
  "a fourth extent|HD_DIM(1, 2, 3)|HD_DIM(1, 2, 3, 4)"
  "a fifth extent|HD_RANGE(1, 2, 3)|HD_RANGE(1, 2, 3, 4, 5)"
  "releasing a view|HD_RELEASE(kernel, view.buffer)|HD_RELEASE(kernel, view)"
  "releasing a handle's address|HD_RELEASE(kernel)|HD_RELEASE(&kernel)"
  "releasing host memory|HD_RELEASE(stream)|HD_RELEASE(host)"
  "a host pointer as an argument|HD_ARG(*host)|HD_ARG(host)"
  "a buffer as an argument|HD_LAUNCH(stream, kernel, HD_RANGE(1), view)|HD_LAUNCH(stream, kernel, HD_RANGE(1), view.buffer)"
  "a bare struct as an argument|HD_ARG_STRUCT(held)|HD_ARG(held)"
  "a struct that is no lvalue|HD_ARG_STRUCT(view.size)|HD_ARG_STRUCT(hd_dim_make(1, 2, 3))"
  "a launch with no grid|HD_LAUNCH(stream, kernel, HD_RANGE(1)${thirty_two})|HD_LAUNCH(stream, kernel, view)"
  "setting a field that is no HD_REF|HD_REF_SET(held.ref, view)|HD_REF_SET(held.raw, view)")

function(compiles expression result)
  file(WRITE "${SCRATCH}" "#include <heddle/heddle.h>
struct holder { HD_REF(float) ref; float *raw; };
void use(hd_stream *stream, hd_kernel *kernel, hd_view view, float *host, struct holder held) {
    (void)(${expression});
}\n")
  execute_process(COMMAND "${COMPILER}" -x ${LANGUAGE} -std=${STANDARD} -fsyntax-only "-I${INCLUDE}" "${SCRATCH}"
    RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  string(COMPARE EQUAL "${status}" 0 succeeded)
  set(${result} ${succeeded} PARENT_SCOPE)
endfunction()

list(LENGTH cases count)
message("1..${count}")
set(number 0)
foreach(case IN LISTS cases)
  math(EXPR number "${number} + 1")
  string(REPLACE "|" ";" parts "${case}")
  list(POP_FRONT parts name right wrong)
  compiles("${right}" right_compiles)
  compiles("${wrong}" wrong_compiles)
  if(right_compiles AND NOT wrong_compiles)
    message("ok ${number} - ${name}")
  else()
    message("not ok ${number} - ${name}")
    message(SEND_ERROR "${right} must compile, and ${wrong} must not")
  endif()
endforeach()
