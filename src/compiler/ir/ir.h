/* Small conveniences over LLVM's C API. What builds instructions uses the job's builder. */
#ifndef HD_COMPILER_IR_H
#define HD_COMPILER_IR_H

#include "compiler/ir/job.h"

typedef LIST(LLVMValueRef) value_list;

/* The attribute index of a function itself. Parameter i is i + 1. */
#define ON_FUNCTION ((LLVMAttributeIndex)LLVMAttributeFunctionIndex)

/* Expands to an array and its length, for the calls that take both. */
#define VALUES(...) (LLVMValueRef[]){__VA_ARGS__}, COUNT_OF(((LLVMValueRef[]){__VA_ARGS__}))

/* ---- Looking ---- */

/* Snapshots, so that the caller may edit while it walks them. */
value_list ir_instructions(compile_job *job, LLVMValueRef function);
value_list ir_users(compile_job *job, LLVMValueRef value);

const char *ir_name(LLVMValueRef value);
bool ir_name_starts(LLVMValueRef value, const char *prefix);
/* Of an instruction or a constant expression; 0 for any other value. */
LLVMOpcode ir_opcode(LLVMValueRef value);
unsigned ir_operand_count(LLVMValueRef value);
/* The function that `value` calls directly, or NULL. */
LLVMValueRef ir_callee(LLVMValueRef value);
/* Whether `value` calls a function that has a body. */
bool ir_calls_helper(LLVMValueRef value);
/* Whether `value` calls this LLVM intrinsic, in any of its overloads. */
bool ir_calls(LLVMValueRef value, const char *intrinsic);
/* Whether it is inline assembly, which Clang has read as PTX, or one of NVIDIA's intrinsics. */
bool ir_is_ptx(LLVMValueRef instruction);
/* The same for x86-64, which only a custom intrinsic can hold. */
bool ir_is_x86(LLVMValueRef instruction);
/* The address that a load, store or atomic touches, or NULL. */
LLVMValueRef ir_address(LLVMValueRef instruction);
/* The type that a load, store or atomic moves. */
LLVMTypeRef ir_access_type(LLVMValueRef instruction);
/* Whether a load or store is neither volatile nor atomic. */
bool ir_is_plain(LLVMValueRef access);
/* Whether `value` is an integer constant of at most 64 bits. It is sign-extended. */
bool ir_is_constant(LLVMValueRef value, int64_t *constant);
/* The text of a string literal, or NULL. */
const char *ir_string(LLVMValueRef value);
bool ir_is_shared_variable(LLVMValueRef value);
/* Whether a constant is, or is computed from, the address of a shared variable. */
bool ir_mentions_shared(LLVMValueRef constant);
/* The one value that every address in `pointer` is an offset from, or NULL if there are several. */
LLVMValueRef ir_pointer_root(compile_job *job, LLVMValueRef pointer);
LLVMValueRef ir_incoming(LLVMValueRef phi, LLVMBasicBlockRef from);

bool ir_type_is(LLVMValueRef value, LLVMTypeKind kind);
/* 0 for a type that is not an integer. */
unsigned ir_integer_bits(LLVMTypeRef type);
bool ir_is_float(LLVMTypeRef type);
/* Whether a type is a number or a pointer, and so can be the element of a vector. */
bool ir_is_scalar(LLVMTypeRef type);
/* Whether a type is a scalar of at most 8 bytes whose vectors lie in memory as its arrays do. */
bool ir_packs_like_an_array(const compile_job *job, LLVMTypeRef type);
uint64_t ir_size_of(const compile_job *job, LLVMTypeRef type);
uint64_t ir_round_up(uint64_t value, uint64_t multiple);

/* ---- Building ---- */

LLVMValueRef ir_int(LLVMTypeRef type, int64_t value);
LLVMBasicBlockRef ir_new_block(compile_job *job, LLVMValueRef function, const char *name);
/* New code goes before `instruction`, with its source position. */
void ir_build_before(compile_job *job, LLVMValueRef instruction);
void ir_build_in(compile_job *job, LLVMBasicBlockRef block);
/* A phi at the very start of a block, where even its debug records must come later. It moves the builder. */
LLVMValueRef ir_phi(compile_job *job, LLVMBasicBlockRef block, LLVMTypeRef type, const char *name);
/* An alloca at the start of the function being built. */
LLVMValueRef ir_variable(compile_job *job, LLVMTypeRef type, const char *name);
LLVMValueRef ir_read(compile_job *job, LLVMValueRef variable);
LLVMValueRef ir_offset(compile_job *job, LLVMValueRef pointer, LLVMValueRef bytes);
LLVMValueRef ir_load_at(compile_job *job, LLVMTypeRef type, LLVMValueRef pointer, uint64_t bytes);
/* Where shared variables have no fixed address, a constant that involves one becomes instructions. */
typedef LLVMValueRef shared_placer(compile_job *job, void *data, LLVMValueRef variable);
LLVMValueRef ir_place_shared(compile_job *job, LLVMValueRef constant, shared_placer *place, void *data);
/* A copy of `instruction`, to be given new operands. */
LLVMValueRef ir_insert_copy(compile_job *job, LLVMValueRef instruction);
LLVMValueRef ir_call(compile_job *job, LLVMValueRef function, LLVMValueRef *arguments, unsigned count);
/* Declares `name` for these arguments if need be. `attributes` is a list for ir_add_attributes. */
LLVMValueRef ir_call_named(compile_job *job, const char *name, const char *attributes, LLVMTypeRef result,
                           LLVMValueRef *arguments, unsigned count);
/* Calls an LLVM intrinsic. The types are those that it is overloaded on, or NULL. */
LLVMValueRef ir_call_llvm(compile_job *job, const char *name, LLVMTypeRef type, LLVMTypeRef second_type,
                          LLVMValueRef *arguments, unsigned count);

/* ---- Editing ---- */

void ir_replace(LLVMValueRef instruction, LLVMValueRef replacement);
/* Moves what precedes `instruction` to a new block, which takes over the predecessors and ends in a jump
 * to the old one. Returns that jump. */
LLVMValueRef ir_split_before(compile_job *job, LLVMValueRef instruction);
/* `names` is separated by spaces. "pure" touches no memory, and "hidden" none that the kernel can see. */
void ir_add_attributes(compile_job *job, LLVMValueRef function, LLVMAttributeIndex index, const char *names);
void ir_add_attribute(compile_job *job, LLVMValueRef function_or_call, LLVMAttributeIndex index,
                      const char *name, uint64_t value);
bool ir_has_attribute(LLVMValueRef function, const char *name);
void ir_remove_attribute(LLVMValueRef function_or_call, LLVMAttributeIndex index, const char *name);
/* Tells LLVM that a parameter points to bytes that can always be read and never change. */
void ir_describe_constant_block(compile_job *job, LLVMValueRef function, unsigned parameter, uint64_t size,
                                unsigned alignment);
void ir_force_inlining(compile_job *job, LLVMValueRef function);
LLVMValueRef ir_node(compile_job *job, LLVMMetadataRef *fields, size_t count);
LLVMMetadataRef ir_metadata_text(compile_job *job, const char *text);
/* Promises that a load or call of i32 or i64 gives [low, high), and returns it. A `high` of zero leaves all
 * that the type holds without its sign. */
LLVMValueRef ir_set_range(compile_job *job, LLVMValueRef value, int64_t low, int64_t high);
LLVMValueRef ir_metadata(const compile_job *job, LLVMValueRef instruction, const char *kind);
void ir_set_metadata(compile_job *job, LLVMValueRef instruction, const char *kind, LLVMValueRef node);
/* A loop's hints hang on the branch that closes it. `argument` may be NULL. */
void ir_add_loop_hint(compile_job *job, LLVMValueRef branch, const char *name, LLVMValueRef argument);
bool ir_has_loop_hint(const compile_job *job, LLVMValueRef branch, const char *prefix);
void ir_copy_fast_math(LLVMValueRef to, LLVMValueRef from);

#endif
