#include "base/stack.h"

#include <errno.h>
#include <xmmintrin.h>

enum { DEFAULT_MXCSR = 0x1f80, MXCSR_FLAGS = 0x3f, DEFAULT_X87_CONTROL = 0x37f };

/* swapcontext would do, but it makes a system call each way, which costs more than a small launch. */
void hd_switch_stack_and_call(void *argument, void (*function)(void *), void *top);
__asm__(".pushsection .text\n"
        ".globl hd_switch_stack_and_call\n"
        ".hidden hd_switch_stack_and_call\n"
        ".type hd_switch_stack_and_call, @function\n"
        ".p2align 4\n"
        "hd_switch_stack_and_call:\n"
        "    .cfi_startproc\n"
        "    .cfi_signal_frame\n" /* or gdb stops at a caller whose stack lies below its callee's */
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    mov %rdx, %rsp\n"
        "    call *%rsi\n"
        "    leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size hd_switch_stack_and_call, . - hd_switch_stack_and_call\n"
        ".popsection\n");

/* The C library takes its rounding mode from the x87 unit, in printf for one. */
static uint16_t x87_control(void) {
    uint16_t word = 0;
    __asm__ volatile("fnstcw %0" : "=m"(word));
    return word;
}

static void set_x87_control(uint16_t word) {
    __asm__ volatile("fldcw %0" : : "m"(word));
}

void hd_call_on_stack(const hd_pages *stack, void (*function)(void *), void *argument) {
    const int saved_errno = errno;
    const unsigned mxcsr = _mm_getcsr();
    const uint16_t x87 = x87_control();
    /* Writing either register stalls the processor, and is rarely needed. */
    if ((mxcsr & ~(unsigned)MXCSR_FLAGS) != DEFAULT_MXCSR)
        _mm_setcsr(DEFAULT_MXCSR);
    if (x87 != DEFAULT_X87_CONTROL)
        set_x87_control(DEFAULT_X87_CONTROL);

    hd_switch_stack_and_call(argument, function, stack->data + stack->size);

    if (x87 != DEFAULT_X87_CONTROL)
        set_x87_control(x87);
    if (_mm_getcsr() != mxcsr)
        _mm_setcsr(mxcsr);
    errno = saved_errno;
}
