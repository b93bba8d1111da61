/* How far apart two addresses of one thread are. */
#ifndef HD_COMPILER_DISTANCE_H
#define HD_COMPILER_DISTANCE_H

#include "compiler/ir/ir.h"

/* The bytes that a step of 1 in operand `index` of a getelementptr moves. For the index of a struct's field,
 * which is a constant, it gives that field's offset and sets `*is_field`. */
int64_t gep_scale(const compile_job *job, LLVMValueRef gep, unsigned index, bool *is_field);

/* Whether `to` is provably a constant number of bytes after `from`. */
bool constant_distance(const compile_job *job, LLVMValueRef from, LLVMValueRef to, int64_t *bytes);

#endif
