/* The OpenCL target: its pipeline, and what its passes share.
 *
 * The passes rewrite the kernel until every instruction has a spelling in OpenCL C 1.2. writer.h spells it.
 */
#ifndef HD_COMPILER_OPENCL_H
#define HD_COMPILER_OPENCL_H

#include "compiler/ir/intrinsics.h"
#include "compiler/passes/pipeline.h"
#include "format/opencl_image.h"

extern const compile_target opencl_target;

/* Dynamic shared memory is local too, but OpenCL gives no way to join it with the variables. */
typedef enum space {
    SPACE_GLOBAL,
    SPACE_PRIVATE,
    SPACE_LOCAL,
    SPACE_DYNAMIC,
    SPACE_CONSTANT,
    SPACE_COUNT
} space;

/* What the text declares by name: a parameter of the entry point, or an array. In the IR it is a pure call,
 * which LLVM can neither fold nor assume anything about. */
typedef struct named_object {
    const char *name;
    uint32_t index;
    LLVMTypeRef type;
    space space;     /* if the type is a pointer */
    hd_type element; /* of a parameter or of what it points to, where the signature tells */
    bool is_parameter;
    hd_opencl_parameter parameter;
    const hd_slot *slot; /* of a buffer; NULL for an HD_REF field's */
    uint64_t size;       /* of an array */
    unsigned alignment;
    uint8_t *bytes; /* of a constant */
    /* An array whose address becomes a number lies in the pool of its space. */
    bool is_pooled;
    uint64_t pool_offset;
} named_object;

typedef struct opencl_state {
    uint32_t group[3]; /* zeros if unknown */
    LIST(named_object *) objects;
    named_object *pools[SPACE_COUNT];
    bool pools_addresses; /* a constant holds the address of another */
    bool publishes;       /* the source has a fence or an ordered atomic that other groups may rely on */
    const char *kernel_place, *places[HD_OPENCL_FEATURE_COUNT];
    hd_opencl_image image;
} opencl_state;

/* ---- Passes, in their order ---- */

/* Notes the source's names and the places of what devices may lack. Needs source positions. */
void opencl_survey(compile_job *job);
/* Puts the addresses of buffers into the copies of the arguments. */
void opencl_bind_buffers(compile_job *job);
void opencl_lower_positions(compile_job *job);
/* Unrolls the loops that ask for it, and leaves the others to the device's compiler. */
void opencl_unroll(compile_job *job);
void opencl_lower_switches(compile_job *job);
/* Sends work-items past the range home. */
void opencl_guard_range(compile_job *job);
/* Leaves only barriers that all work-items reach together. */
void opencl_lower_meetings(compile_job *job);
/* Leaves only the atomics and fences of OpenCL 1.2. */
void opencl_lower_atomics(compile_job *job);
/* Turns calls into builtins, and what no builtin does into simpler instructions. */
void opencl_lower_operations(compile_job *job);
/* Splits structs, arrays and vectors into their scalars. */
void opencl_split_aggregates(compile_job *job);
/* Spells out memcpy, memmove and memset. */
void opencl_lower_copies(compile_job *job);
/* Makes parameters of what is read from the argument block. */
void opencl_pass_by_value(compile_job *job);
/* Replaces allocas and globals by objects. */
void opencl_name_objects(compile_job *job);
/* Leaves only pointers that have one space, and none in memory. */
void opencl_resolve_spaces(compile_job *job);
/* Leaves only the numbers that OpenCL has, and only aligned accesses. */
void opencl_split_numbers(compile_job *job);
/* Makes what one group writes and another reads after a fence coherent. */
void opencl_publish(compile_job *job);
/* Fills in the image. */
void opencl_write_kernel(compile_job *job);

/* ---- Objects ---- */

named_object *opencl_add_array(compile_job *job, const char *name, space where, uint64_t size,
                               unsigned alignment);
/* The same parameter with the same type is the same object. */
named_object *opencl_parameter(compile_job *job, const char *name, hd_opencl_parameter parameter,
                               LLVMTypeRef type);
LLVMValueRef opencl_refer(compile_job *job, const named_object *object);
/* The object that `value` refers to, or NULL. */
named_object *opencl_object_of(const compile_job *job, LLVMValueRef value);

/* A pointer that is a number has this, plus its space, in its upper half, and its offset into the space's
 * pool in the lower. Any other number is a global address. */
#define OPENCL_TAG UINT32_C(0xa55a0000)
/* The number for the address of an object that is not global. */
uint64_t opencl_tagged_address(compile_job *job, named_object *object);
named_object *opencl_pool(compile_job *job, space where);

/* ---- Building ---- */

/* What the writer should call a value. It then also gets a variable of its own. */
LLVMValueRef opencl_named(compile_job *job, LLVMValueRef value, const char *name);
/* That name, or NULL. */
const char *opencl_name_of(compile_job *job, LLVMValueRef value);
/* Like ir_replace, but a new instruction inherits the name. */
void opencl_replace(compile_job *job, LLVMValueRef instruction, LLVMValueRef replacement);
LLVMValueRef opencl_variable(compile_job *job, LLVMTypeRef type, const char *name);

enum { BUILTIN_SIGNED = 1 << 0, BUILTIN_TOUCHES_MEMORY = 1 << 1 };
/* Calls a function of OpenCL C, or one of helpers.c. Its integers are unsigned unless `traits` says so. */
LLVMValueRef opencl_call(compile_job *job, const char *name, unsigned traits, LLVMTypeRef result,
                         LLVMValueRef *arguments, unsigned count);
/* The name that `value` calls in that way, or NULL. */
const char *opencl_builtin_of(compile_job *job, LLVMValueRef value);
bool opencl_calls(LLVMValueRef value, const char *name);
unsigned opencl_builtin_traits(LLVMValueRef call);

/* Calls that the writer spells as casts: (object, bytes) gives a buffer's first element, and (number) the
 * global pointer with that address. */
#define OPENCL_BUFFER "buffer"
#define OPENCL_ADDRESS "address"

/* Between these two, the builder may make any control flow ahead of `instruction`. */
LLVMBasicBlockRef opencl_open_detour(compile_job *job, LLVMValueRef instruction);
/* What is built between these runs if the condition holds. Both need a block with no end, as in a detour. */
LLVMBasicBlockRef opencl_open_if(compile_job *job, LLVMValueRef condition);
void opencl_close_if(compile_job *job, LLVMBasicBlockRef after);
void opencl_close_detour(compile_job *job, LLVMBasicBlockRef rest);

/* `for (index = first; index < end; index = next)`, unsigned. It too needs a block with no end. */
typedef struct counted_loop {
    LLVMValueRef index;
    LLVMBasicBlockRef header, after;
} counted_loop;
counted_loop opencl_open_loop(compile_job *job, const char *name, LLVMValueRef first, LLVMValueRef end);
void opencl_close_loop(compile_job *job, counted_loop loop, LLVMValueRef next);

LLVMTypeRef opencl_integer_like(const compile_job *job, LLVMTypeRef type);
/* Of a struct, an array or a vector. Any other type has no members. */
unsigned opencl_member_count(LLVMTypeRef type);
uint64_t opencl_member_offset(const compile_job *job, LLVMTypeRef type, unsigned index);
LLVMValueRef opencl_compare(compile_job *job, LLVMIntPredicate predicate, LLVMValueRef value, int64_t with);
/* `value OPERATION constant`, which wraps. */
LLVMValueRef opencl_with(compile_job *job, LLVMOpcode operation, LLVMValueRef value, int64_t constant);
/* The alignment of the bytes that lie `offset` after an address with this alignment. */
unsigned opencl_alignment_at(unsigned alignment, uint64_t offset);
/* A load, or with a value a store, of what lies `offset` bytes after the address of `like`, and as volatile.
 */
LLVMValueRef opencl_access_part(compile_job *job, LLVMValueRef like, uint64_t offset, LLVMTypeRef type,
                                LLVMValueRef stored);

/* As i32: the thread's place in its group, x fastest, and the group's size. */
LLVMValueRef opencl_thread_index(compile_job *job);
LLVMValueRef opencl_thread_count(compile_job *job);
/* Like ir_address, but also for the compare-and-swap that is a builtin. */
LLVMValueRef opencl_address_of(LLVMValueRef instruction);
/* Of any instruction. */
LLVMAtomicOrdering opencl_ordering_of(LLVMValueRef instruction);
/* What an atomic update leaves in memory. */
LLVMValueRef opencl_updated(compile_job *job, LLVMAtomicRMWBinOp operation, LLVMValueRef old,
                            LLVMValueRef operand);
/* Stands for a call of printf. Each pool's start is appended to its arguments once spaces are resolved. */
LLVMValueRef opencl_lower_printf(compile_job *job, LLVMValueRef call);

_Noreturn void opencl_refuse(compile_job *job, LLVMValueRef value);

#endif
