/* Sorts loads and stores into classes that share no bytes: each shared variable, and the buffers, which the
 * no-overlap fact splits by parameter.
 *
 * This is said with metadata on plain accesses. A `noalias` parameter would also hide those accesses from
 * barriers and fences, and LLVM would then reuse a load across one. */
#include "compiler/passes/passes.h"

#include "compiler/ir/ir.h"
#include "compiler/ir/map.h"

/* The metadata grows with the square of this. Accesses of further classes get none. */
enum { MOST_CLASSES = 96 };

/* Something that stands for the access's class, or NULL. */
static const void *class_of(compile_job *job, LLVMValueRef access) {
    if (!(LLVMIsALoadInst(access) || LLVMIsAStoreInst(access)) || !ir_is_plain(access))
        return NULL;
    LLVMValueRef root = ir_pointer_root(job, ir_address(access));
    if (!root || ir_is_shared_variable(root))
        return root;
    const hd_slot *slot = parameter_in(job, root);
    if (!slot)
        return NULL;
    /* Const parameters may overlap each other, so they stay one class. */
    const bool stands_alone = job->request->facts.flags & HD_FACT_NO_OVERLAP && !slot->is_const;
    return stands_alone ? (const void *)slot : job->request;
}

static LLVMMetadataRef named_node(compile_job *job, const char *name, LLVMMetadataRef domain) {
    LLVMMetadataRef operands[] = {ir_metadata_text(job, name), domain};
    return LLVMMDNodeInContext2(job->context, operands, domain ? 2 : 1);
}

void pass_alias_scopes(compile_job *job) {
    const value_list body = ir_instructions(job, job->thread);
    uint32_t *class_at = NEW(job, uint32_t, body.count);
    index_map classes = {0};
    for (uint32_t i = 0; i < body.count; i++) {
        const void *key = class_of(job, body.items[i]);
        if (key && classes.count < MOST_CLASSES)
            map_add(job, &classes, key);
        class_at[i] = key ? map_get(&classes, key) : NO_INDEX;
    }
    if (classes.count < 2)
        return;

    /* Listed twice, so that the scopes other than any one lie side by side. */
    LLVMMetadataRef scopes[2 * MOST_CLASSES], domain = named_node(job, "heddle", NULL);
    for (uint32_t c = 0; c < classes.count; c++)
        scopes[c] = scopes[classes.count + c] = named_node(job, job_text(job, "class %u", c), domain);
    for (uint32_t i = 0; i < body.count; i++) {
        if (class_at[i] == NO_INDEX)
            continue;
        ir_set_metadata(job, body.items[i], "alias.scope", ir_node(job, &scopes[class_at[i]], 1));
        ir_set_metadata(job, body.items[i], "noalias",
                        ir_node(job, &scopes[class_at[i] + 1], classes.count - 1));
    }
}
