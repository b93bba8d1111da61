/* What the targets share whose code runs in the host's process. */
#ifndef HD_COMPILER_NATIVE_H
#define HD_COMPILER_NATIVE_H

#include "compiler/ir/job.h"
#include "format/machine_code.h"

/* Sets job->machine to one for x86-64 Linux. */
void native_create_machine(compile_job *job, const char *processor, const char *features,
                           LLVMCodeGenOptLevel level);

/* Generates the module and links it. `entry` has external linkage. What the module only declares becomes an
 * import. The module's globals are read-only once loaded. The result lasts as long as the job. */
hd_machine_code native_link(compile_job *job, LLVMValueRef entry);

#endif
