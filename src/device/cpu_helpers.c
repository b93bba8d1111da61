/* Routines that LLVM's x86 code calls and that GCC 12's libgcc lacks. The build adds libgcc's own to them.
 * A bfloat16 is returned in the low bits of a vector register, which is where a float's are. */
#include <heddle/types.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): LLVM chooses these names.
float __truncsfbf2(float value);
float __truncdfbf2(double value);

float __truncsfbf2(float value) {
    return hd_f32_from_bits_(hd_f32_to_bf16(value).bits);
}

/* Rounding to an odd float first keeps the second rounding right. */
float __truncdfbf2(double value) {
    const float near = (float)value;
    uint32_t bits = hd_f32_bits_(near);
    if (near < value || near > value)
        bits = (bits - ((near > value) == (value > 0))) | 1U;
    return __truncsfbf2(hd_f32_from_bits_(bits));
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
