/* Addresses that are on no line, and yet keep neighbouring lanes close together: x / 2, x ^ 4, a clamped x.
 */
#ifndef HD_COMPILER_NEARBY_H
#define HD_COMPILER_NEARBY_H

#include "compiler/analysis/shapes.h"

/* The address is something uniform plus `index` elements. */
typedef struct nearby_index {
    LLVMValueRef index; /* NULL if the lanes may be far apart */
    bool is_signed;     /* how it is extended */
    LLVMValueRef
        gep; /* whose last operand it goes into; its base is uniform, and so is all that follows it */
} nearby_index;

/* It is a guess that the lanes mostly lie within twice as many elements as there are lanes. */
nearby_index find_nearby_index(const compile_job *job, const shape_analysis *step, LLVMValueRef access);

#endif
