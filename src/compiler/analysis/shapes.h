/* How each value differs between threads that run in lockstep: not at all, by a constant stride from one
 * lane to the next, or in any way.
 *
 * What a shape says holds for the lanes that compute the value and for which it is not poison. */
#ifndef HD_COMPILER_SHAPES_H
#define HD_COMPILER_SHAPES_H

#include "compiler/analysis/waiting.h"

typedef enum shape_kind {
    SHAPE_UNSET,  /* nothing has reached it yet */
    SHAPE_LINEAR, /* lane l holds base + stride * l; with stride 0 the value is uniform */
    SHAPE_LIKELY, /* linear whenever a scalar test holds, as when an index does not wrap between lanes */
    SHAPE_VARYING,
} shape_kind;

/* A linear integer has a 64-bit base, whatever its own width, and always equals its line modulo that width.
 * If it equals the line itself, read as signed or as unsigned, then extending it is linear too. This is how
 * `int` indices become consecutive addresses with no test. */
enum { EXACT_SIGNED = 1, EXACT_UNSIGNED = 2, EXACT_BOTH = 3 };

typedef struct shape {
    shape_kind kind;
    int64_t stride; /* for a pointer, in bytes */
    unsigned exact;
    unsigned zeros; /* low bits of the base that are known to be zero */
} shape;

/* How the base of a result that is not varying comes about. */
typedef enum shape_recipe {
    RECIPE_SCALAR,     /* the instruction as it is, on uniform operands */
    RECIPE_AFFINE,     /* the same arithmetic on the operands' bases */
    RECIPE_FIRST_LANE, /* the instruction on the first lane's operands */
    RECIPE_END_LANES,  /* the same, and the last lane's result tells whether all between lie on the line */
} shape_recipe;

typedef struct shape_rule {
    shape result;
    shape_recipe recipe;
    bool rebase; /* the base must be sign-extended from the value's own width to make it exact */
} shape_rule;

enum { WHOLE_GROUP = 0 };

typedef struct shape_analysis {
    flow_graph graph;
    uint32_t width;        /* the lanes of a step, or WHOLE_GROUP, for which a value is uniform or varying */
    const shape *restored; /* what INTRINSIC_RESTORE gives, by slot */
    value_list values;     /* the instructions, in the graph's order; an instruction's id is its place here */
    uint32_t *first_value; /* by block, and one more */
    index_map ids;
    shape *shapes;
    bool *divergent; /* by block: threads may part at its branch */
    waiting_plan plan;
} shape_analysis;

/* The function is in CFG_CANONICAL_FORM. */
shape_analysis shapes_analyse(compile_job *job, LLVMValueRef function, uint32_t width, const shape *restored);

/* NO_INDEX for a constant or a parameter. */
uint32_t shapes_id(const shape_analysis *analysis, LLVMValueRef value);
shape shape_of(const shape_analysis *analysis, LLVMValueRef value);
shape shape_join(shape a, shape b);
/* What follows from the operands of an instruction that is not a phi. The analysis may have settled for less.
 */
shape_rule shape_rule_for(compile_job *job, const shape_analysis *analysis, LLVMValueRef instruction);

/* Whether all lanes lie within one aligned block, so that nothing carries or wraps between them. */
bool shape_is_contained(shape s, uint32_t width);
/* Whether an instruction reads its operands as signed. */
bool shape_reads_signed(LLVMValueRef instruction);

static const shape SHAPE_OF_UNIFORM = {.kind = SHAPE_LINEAR, .exact = EXACT_BOTH};
static const shape SHAPE_OF_VARYING = {.kind = SHAPE_VARYING};

static inline bool shape_is_uniform(shape s) {
    return s.kind == SHAPE_LINEAR && s.stride == 0;
}

#endif
