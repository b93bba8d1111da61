/* The sim target: the kernel as it was written, with its calls and its variables, and a hook before all that
 * can go wrong. format/sim_image.h describes the hooks.
 *
 *   sim.c        the pipeline and the image
 *   prepare.c    leaves the kernel's own functions, free of what x86 cannot run
 *   globals.c    shared and constant variables
 *   functions.c  the walk over each function, its frame and its calls, and the entry point
 *   origins.c    which object each pointer was derived from
 *   accesses.c   loads, stores, copies and atomics
 *   builtins.c   the intrinsics of <heddle/kernel.h>, and division
 *   loops.c      which round of which loop a thread is in
 *   sites.c      the table of hook calls, with their source lines
 *   debugger.c   variables for a debugger: the thread's position, and shared memory */
#ifndef HD_COMPILER_SIM_H
#define HD_COMPILER_SIM_H

#include "compiler/ir/ir.h"
#include "compiler/ir/map.h"
#include "compiler/passes/pipeline.h"
#include "format/sim_image.h"

extern const compile_target sim_target;

/* (address, view, at, bytes) gives the address. It stands for HD_AT until the function is instrumented. */
#define SIM_ELEMENT_MARK "sim.element"

typedef LIST(LLVMMetadataRef) metadata_list;

typedef struct sim_state {
    /* The source's variables, by their allocas. */
    index_map declared;
    LIST(const char *) declared_names;

    /* These two lie as the image's tables do. */
    value_list globals, functions;
    index_map global_indices, function_indices;
    value_list pointer_targets; /* the functions whose address is taken */

    LIST(hd_sim_spot) spots;
    LIST(hd_sim_site) sites;
    LIST(hd_sim_variable) variables;
    LIST(struct source_file) files;
    hd_sim_image image;
    LLVMValueRef entry;
} sim_state;

/* The function that is being instrumented. */
typedef struct sim_function {
    compile_job *job;
    sim_state *sim;
    LLVMBuilderRef b;
    LLVMValueRef function;
    LLVMValueRef self;     /* its hd_sim_thread */
    LLVMValueRef prologue; /* what is built before this runs once, after the allocas */
    LLVMValueRef frame;    /* for hd_sim_call */
    /* What is known of a value, as an index into `values`. */
    index_map origins, companions, placed, scratches;
    value_list values;
    index_map pointer_variables; /* allocas that only ever hold one pointer, and whose address stays put */
    struct loop_nest *loops;
} sim_function;

/* ---- Passes ---- */

void sim_isolate_kernel(compile_job *job);
void sim_inline_headers(compile_job *job);
void sim_remove_foreign_code(compile_job *job);
void sim_list_globals(compile_job *job);
void sim_instrument(compile_job *job);

/* ---- sites.c ---- */

/* Adds a site for the line of `at`, and returns its number as an i32. */
LLVMValueRef sim_site(sim_function *f, LLVMValueRef at, hd_sim_site site);
/* Calls hd_sim_NAME with the thread and these arguments. A NULL result is void. */
LLVMValueRef sim_hook(sim_function *f, const char *name, LLVMTypeRef result, const LLVMValueRef *arguments,
                      unsigned count);
void sim_build_in_prologue(sim_function *f);
/* After `instruction` and any phis, with its source position. */
void sim_build_after(sim_function *f, LLVMValueRef instruction);
/* The address of a field of the hd_sim_thread. */
LLVMValueRef sim_field(sim_function *f, size_t offset);
/* NULL if the key is absent. */
LLVMValueRef sim_recall(const sim_function *f, const index_map *map, const void *key);
LLVMValueRef sim_remember(sim_function *f, index_map *map, const void *key, LLVMValueRef value);

/* ---- globals.c ---- */

hd_sim_variable sim_describe_variable(compile_job *job, const char *name, LLVMTypeRef type);
hd_sim_origin sim_origin_of_global(const sim_function *f, LLVMValueRef global);
/* Makes the instruction's operands refer to this group's shared memory. */
void sim_place_shared(sim_function *f, LLVMValueRef instruction);

/* ---- origins.c ---- */

/* Comes before anything is added to the function. */
void sim_find_pointer_variables(sim_function *f, value_list body);
/* An i32 that is available wherever the pointer is. It moves the builder. */
LLVMValueRef sim_origin(sim_function *f, LLVMValueRef pointer);
/* Sends origins along with the pointers that the instruction stores, passes or returns. */
void sim_follow_pointers(sim_function *f, LLVMValueRef instruction);
/* The type of what a byval parameter or argument points to, or NULL. */
LLVMTypeRef sim_by_value_type(LLVMValueRef function_or_call, unsigned index);
/* Whether these bytes provably lie in a private variable, and are aligned. */
bool sim_is_safe(const sim_function *f, LLVMValueRef address, uint64_t bytes, uint32_t alignment);

/* ---- accesses.c, builtins.c ---- */

/* Each returns what is to replace the instruction once all is built: itself, if it stays; NULL, if it goes
 * and has no value. */
LLVMValueRef sim_check_access(sim_function *f, LLVMValueRef instruction);
LLVMValueRef sim_lower_builtin(sim_function *f, LLVMValueRef instruction);

/* ---- loops.c ---- */

/* Finds the loops, and calls hd_sim_round in each. No block may be added from here on. */
void sim_watch_loops(sim_function *f);
/* The `rounds` of a hook before this instruction. It leaves the builder there. */
LLVMValueRef sim_rounds(sim_function *f, LLVMValueRef instruction);

/* ---- debugger.c ---- */

void sim_show_variables(sim_function *f);
void sim_hide_shared_globals(compile_job *job);

#endif
