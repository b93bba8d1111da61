/* What a kernel takes and needs, as read from its source, and how its arguments lie in memory.
 *
 * A launch packs its arguments into one block, each at its parameter's offset. */
#ifndef HD_FORMAT_SIGNATURE_H
#define HD_FORMAT_SIGNATURE_H

#include "format/codec.h"

#include <heddle/types.h>

enum {
    HD_MAX_PARAMETERS = 64,
    HD_MAX_ARGUMENT_BYTES = 32768,
    HD_ARGUMENT_ALIGNMENT = 16, /* of the block; a struct that asks for more is copied by the kernel */
    HD_MAX_GROUP_THREADS = 1024,
};

typedef enum hd_slot_kind {
    HD_SLOT_SCALAR,  /* the value; a bool is one byte, 0 or 1 */
    HD_SLOT_STRUCT,  /* the host's bytes, with an hd_packed_ref over each HD_REF field */
    HD_SLOT_POINTER, /* a 64-bit device address */
    HD_SLOT_VIEW,    /* an hd_packed_view */
} hd_slot_kind;

typedef struct hd_packed_view {
    uint64_t address; /* of element (0, 0, 0) */
    hd_dim size;
    hd_dim stride; /* in bytes */
} hd_packed_view;

typedef struct hd_packed_ref {
    uint64_t address;
    int64_t count;
    hd_ref_source unused;
} hd_packed_ref;

/* One HD_REF field inside a struct parameter. */
typedef struct hd_ref_slot {
    const char *path; /* from the parameter: ".layers[2].weights" */
    uint32_t offset;  /* in the struct */
    hd_type element;
    const char *element_name;
    bool is_const;
} hd_ref_slot;

/* One parameter. */
typedef struct hd_slot {
    const char *name;
    uint32_t kind;         /* an hd_slot_kind */
    uint32_t offset, size; /* in the argument block */
    hd_type type;          /* of the value; for a pointer or a view, of its elements */
    const char *type_name; /* `type` as the source spells it: "float", "struct particle" */
    bool is_const;         /* a pointer's or view's elements are const */
    bool is_dim;           /* the struct is an hd_dim */
    bool is_specialized;   /* HD_SPECIALIZE; only on scalars */
    uint32_t ref_count;
    hd_ref_slot *refs;
} hd_slot;

typedef struct hd_signature {
    const char *name;
    /* Why this kernel cannot run, or NULL. Other kernels of the file are unaffected. If it is set, the
     * fields below may be empty. */
    const char *refusal;
    uint32_t slot_count;
    hd_slot *slots;
    uint32_t argument_bytes;
    uint32_t declared_group[3]; /* HD_GROUP_SIZE, or zeros */
    /* What first makes a group size necessary, as "hd_barrier() at sum.c:12", or NULL if nothing does. */
    const char *group_reason;
    uint64_t shared_bytes; /* of its HD_SHARED variables */
    bool prints;
    uint32_t most_group_threads; /* __launch_bounds__, or zero */
} hd_signature;

void hd_code_type(hd_codec *codec, hd_type *type);
void hd_code_signature(hd_codec *codec, hd_signature *signature);

#endif
