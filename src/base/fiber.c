#include "base/fiber.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#define BEGIN(name)                                                                                          \
    ".globl " name "\n.hidden " name "\n.type " name ", @function\n" name ":\n.cfi_startproc\n"
#define END(name) ".cfi_endproc\n.size " name ", . - " name "\n"
#define PUSH(name) "push %" name "\n.cfi_adjust_cfa_offset 8\n.cfi_rel_offset %" name ", 0\n"
#define POP(name) "pop %" name "\n.cfi_adjust_cfa_offset -8\n.cfi_restore %" name "\n"
#define LEAVE PUSH("rbp") PUSH("rbx") PUSH("r12") PUSH("r13") PUSH("r14") PUSH("r15") "mov %rsp, (%rdi)\n"

/* swapcontext would do, but it makes a system call each way. Every fiber that was left has the same frame. */
// clang-format off
__asm__(".pushsection .text\n"
        ".p2align 4\n"
        BEGIN("hd_fiber_start")
        ".cfi_signal_frame\n" /* or gdb stops at a caller whose stack lies below its callee's */
        LEAVE
        "mov %rdi, %rbx\n"
        ".cfi_escape 0x0f, 5, 0x73, 0, 0x06, 0x23, 56\n" /* the caller's frame is at *rbx + 56 */
        "mov %rsi, %rsp\n"
        "mov %rcx, %rdi\n"
        "call *%rdx\n"
        "mov %rbx, %rsi\n"
        "jmp .Lresume\n"
        END("hd_fiber_start")

        BEGIN("hd_fiber_exit")
        "mov %rdi, %rsi\n"
        "jmp .Lresume\n"
        END("hd_fiber_exit")

        BEGIN("hd_fiber_switch")
        LEAVE
        ".Lresume: mov (%rsi), %rsp\n"
        POP("r15") POP("r14") POP("r13") POP("r12") POP("rbx") POP("rbp")
        "ret\n"
        END("hd_fiber_switch")
        ".popsection\n");
// clang-format on

void hd_fiber_reclaim(const uint8_t *stack, uint64_t bytes) {
#ifdef __SANITIZE_ADDRESS__
    __asan_unpoison_memory_region(stack, bytes);
#else
    (void)stack;
    (void)bytes;
#endif
}
