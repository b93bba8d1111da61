/* Replaces every value of a type that OpenCL lacks by a list of values of types that it has. */
#ifndef HD_COMPILER_PARTS_H
#define HD_COMPILER_PARTS_H

#include "compiler/ir/map.h"
#include "compiler/targets/opencl/opencl.h"

typedef struct splitter splitter;

typedef struct split_rules {
    bool (*is_split)(LLVMTypeRef type);
    value_list (*of_constant)(compile_job *job, LLVMValueRef constant);
    /* Rebuilds an instruction that gives or takes such a value, other than a phi, a select or a freeze.
     * Returns the parts of its result, or the whole if that is not split, or nothing for a store. */
    value_list (*rebuild)(splitter *s, LLVMValueRef instruction);
} split_rules;

struct splitter {
    compile_job *job;
    const split_rules *rules;
    index_map ids;
    LIST(value_list) parts;
};

void parts_split(compile_job *job, const split_rules *rules);
/* A value that is not split is its own one part. The list is not to be changed. */
value_list parts_of(const splitter *s, LLVMValueRef value);
value_list parts_single(compile_job *job, LLVMValueRef value);

#endif
