#include "compiler/targets/native/native.h"

void native_create_machine(compile_job *job, const char *processor, const char *features,
                           LLVMCodeGenOptLevel level) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeX86AsmParser(); /* for inline assembly */
    job_create_machine(job, "x86_64-unknown-linux-gnu", processor, features, level);
}
