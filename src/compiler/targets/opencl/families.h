/* What is known of memory once spaces are resolved.
 *
 * A family is a set of objects with all pointers that may point into them. They share one C type, so they can
 * be assigned to each other, and C's aliasing rules hold for every access that has the family's element type.
 * Any other access goes through a type that may alias. */
#ifndef HD_COMPILER_FAMILIES_H
#define HD_COMPILER_FAMILIES_H

#include "compiler/ir/map.h"
#include "compiler/targets/opencl/opencl.h"

typedef struct family {
    space space;
    LLVMTypeRef element; /* the type of most accesses */
    int leaning;         /* of integers; see leaning_of */
    bool is_typed;       /* the pointers point to elements; otherwise to bytes */
    bool is_buffer;      /* it may be an argument's memory */
    bool is_written, is_loaded;
    bool may_alias; /* another family may hold the same bytes, with another element */
    uint32_t object_count;
} family;

typedef struct family_set {
    index_map ids; /* by object, or by any other pointer */
    uint32_t *parents;
    family *families;
    bool are_apart; /* no family of buffers writes a byte of another */
    bool writes_buffers;
    bool synchronizes; /* a thread may see what another has written */
} family_set;

family_set families_find(compile_job *job);
/* Of an object's or a value's. NULL for a constant and for an object that nothing uses. */
family *family_of(const compile_job *job, const family_set *set, LLVMValueRef pointer);
family *family_of_object(const family_set *set, const named_object *object);
/* Whether it is a family of buffers whose bytes may change. */
bool family_changes(const family_set *set, const family *f);

/* Positive if an integer reads best as signed, and negative if as unsigned. */
int leaning_of(LLVMValueRef value);
/* The same for what a parameter holds or points to. */
int leaning_of_type(hd_type type);

#endif
