#include "runtime/ref.h"

#include "base/error.h"
#include "format/signature.h"
#include "runtime/view.h"

#include <string.h>

/* Tells a field that was set from one that was never initialized. */
enum { SEAL = 0x46455248 };

typedef struct ref {
    const void *data; /* NULL on the host */
    int64_t count;
    uint32_t seal, flaw;
    union {
        struct {
            hd_buffer *buffer;
            int64_t offset;
            uint32_t size;
            uint16_t kind, alignment;
        };
        hd_dim details; /* of the flaw */
    };
} ref;

_Static_assert(sizeof(ref) == sizeof(hd_packed_ref) && offsetof(ref, count) == offsetof(hd_packed_ref, count),
               "this is how the host reads an HD_REF field");

hd_status hd_ref_set(void *field, hd_view view) {
    if (!field)
        return HD_FAIL(HD_ERR_ARGUMENT, "the pointer to the HD_REF field is NULL");
    hd_flaw flaw = hd_inspect_view(&view, &(hd_extent){0});
    if (flaw.kind == HD_FLAW_NONE && !hd_is_dense(&view))
        flaw = (hd_flaw){.kind = HD_FLAW_NOT_DENSE, .details = view.stride};
    if (flaw.kind == HD_FLAW_NONE) {
        const ref sound = {.count = hd_element_count(&view),
                           .seal = SEAL,
                           .buffer = view.buffer,
                           .offset = view.offset,
                           .size = view.type.size,
                           .kind = (uint16_t)view.type.kind,
                           .alignment = (uint16_t)view.type.alignment};
        memcpy(field, &sound, sizeof sound);
        return HD_OK;
    }
    if (flaw.origin == HD_FROM_NOWHERE)
        flaw.origin = HD_FROM_REF_SET;
    const ref flawed = {.seal = SEAL, .flaw = (uint32_t)hd_flaw_code(flaw), .details = flaw.details};
    memcpy(field, &flawed, sizeof flawed);
    hd_explain_flaw(flaw);
    return HD_ERR_ARGUMENT;
}

hd_status hd_read_ref(const void *field, hd_view *view, bool *is_null) {
    static const uint8_t zeros[sizeof(ref)];
    *is_null = memcmp(field, zeros, sizeof zeros) == 0;
    if (*is_null)
        return HD_OK;
    ref own;
    memcpy(&own, field, sizeof own);
    if (own.seal != SEAL || own.data)
        return HD_FAIL(HD_ERR_ARGUMENT, "it is neither all zeros nor set by HD_REF_SET");
    if (own.flaw != 0)
        *view = (hd_view){.stride = own.details, .flaw = own.flaw};
    else
        *view = (hd_view){.buffer = own.buffer,
                          .type = {.kind = own.kind, .size = own.size, .alignment = own.alignment},
                          .offset = own.offset,
                          .size = {own.count, 1, 1},
                          .stride = {own.size, 0, 0}};
    return HD_OK;
}
