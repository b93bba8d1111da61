#include "runtime/arguments.h"

#include "format/arch.h"
#include "runtime/abi.h"
#include "runtime/buffer.h"
#include "runtime/ref.h"
#include "runtime/scalar.h"
#include "runtime/view.h"

#include <string.h>

enum { VECTOR_BYTES = 16 }; /* what HD_FACT_ALIGNED promises */

hd_arg hd_arg_null(void) {
    return (hd_arg){.kind = HD_ARG_KIND_NULL};
}

/* Starting from the union's largest member leaves no byte undefined. */
#define ARG_WITH(arg_kind, member, value)                                                                    \
    hd_arg arg = {.kind = (arg_kind)};                                                                       \
    arg.as.member = (value);                                                                                 \
    return arg

hd_arg hd_arg_int(int64_t value) {
    ARG_WITH(HD_ARG_KIND_INT, i, value);
}

hd_arg hd_arg_uint(uint64_t value) {
    ARG_WITH(HD_ARG_KIND_UINT, u, value);
}

hd_arg hd_arg_float(double value) {
    ARG_WITH(HD_ARG_KIND_FLOAT, f, value);
}

hd_arg hd_arg_dim(hd_dim value) {
    ARG_WITH(HD_ARG_KIND_DIM, dim, value);
}

hd_arg hd_arg_view(hd_view view) {
    return (hd_arg){.kind = HD_ARG_KIND_VIEW, .as.view = view};
}

hd_arg hd_arg_struct(const void *data, size_t size) {
    hd_arg arg = {.kind = HD_ARG_KIND_STRUCT};
    arg.as.bytes.data = data;
    arg.as.bytes.size = size;
    return arg;
}

/* The bytes that a pointer or view parameter can reach. */
typedef struct reach {
    const void *space;
    uint64_t begin, end;
    bool is_const;
} reach;

typedef struct packer {
    hd_packing *packing;
    const hd_device *device;
    uint32_t reach_count;
    reach reaches[HD_MAX_PARAMETERS];
} packer;

/* What a pointer, a view or an HD_REF field asks of its array. */
typedef struct demand {
    hd_type element;
    const char *element_name;
    bool is_const, is_dense;
    uint32_t at; /* where its address goes in the block */
} demand;

static hd_status refuse_kind(const hd_slot *slot, const hd_arg *arg) {
    static const char *const wanted[] = {[HD_SLOT_SCALAR] = "a number",
                                         [HD_SLOT_STRUCT] = "HD_ARG_STRUCT",
                                         [HD_SLOT_POINTER] = "a dense view or NULL",
                                         [HD_SLOT_VIEW] = "a view"};
    static const char *const given[] = {[0] = "an hd_arg that is not initialized",
                                        [HD_ARG_KIND_NULL] = "NULL",
                                        [HD_ARG_KIND_INT] = "an integer",
                                        [HD_ARG_KIND_UINT] = "an integer",
                                        [HD_ARG_KIND_FLOAT] = "a floating-point number",
                                        [HD_ARG_KIND_DIM] = "an hd_dim",
                                        [HD_ARG_KIND_VIEW] = "a view",
                                        [HD_ARG_KIND_STRUCT] = "a struct"};
    const bool is_host_pointer = arg->kind == HD_ARG_KIND_NULL && arg->as.bytes.data;
    return HD_FAIL(HD_ERR_ARGUMENT, "it takes %s (%s), and got %s",
                   slot->kind == HD_SLOT_STRUCT && slot->is_dim ? "an hd_dim" : wanted[slot->kind],
                   slot->type_name,
                   is_host_pointer ? "a host pointer; make a view with hd_alloc or hd_wrap"
                                   : given[arg->kind <= HD_ARG_KIND_STRUCT ? arg->kind : 0]);
}

static hd_status bind_array(packer *self, const hd_view *view, const demand *wanted, hd_extent *extent) {
    HD_TRY(hd_require_view(view, extent));
    if (view->buffer->device != self->device)
        return HD_FAIL(HD_ERR_ARGUMENT, "the view is of another device than the kernel");
    if (wanted->element.kind != HD_TYPE_NONE && !hd_types_match(view->type, wanted->element))
        return HD_FAIL(HD_ERR_ARGUMENT, "its element type is %s (%s), and the view's is %s",
                       wanted->element_name, hd_type_text(wanted->element).text,
                       hd_type_text(view->type).text);
    if (view->buffer->is_read_only && !wanted->is_const)
        return HD_FAIL(HD_ERR_ARGUMENT, "it is not const, and the view is read-only");
    if (wanted->is_dense && !hd_is_dense(view))
        return HD_FAIL(HD_ERR_ARGUMENT,
                       "a pointer takes a dense view, and this one has size %s and strides %s",
                       hd_dim_text(view->size).text, hd_dim_text(view->stride).text);

    hd_packing *packing = self->packing;
    memcpy(packing->block + wanted->at, &view->offset, sizeof view->offset);
    packing->bindings[packing->binding_count] =
        (hd_binding){wanted->at, &view->buffer->memory, extent->begin, extent->end};
    packing->buffers[packing->binding_count++] = &view->buffer->object;
    return HD_OK;
}

/* Compares whole extents, so interleaved views count as overlapping, which only costs them the fact. */
static void note_reach(packer *self, const hd_memory *memory, hd_extent extent, bool is_const) {
    if (extent.begin == extent.end)
        return;
    const reach own = {memory->space, memory->address + (uint64_t)extent.begin,
                       memory->address + (uint64_t)extent.end, is_const};
    for (const reach *other = self->reaches; other < self->reaches + self->reach_count; other++)
        if (other->begin < own.end && own.begin < other->end && other->space == own.space &&
            !(other->is_const && is_const))
            self->packing->facts.flags &= ~(uint32_t)HD_FACT_NO_OVERLAP;
    self->reaches[self->reach_count++] = own;
}

static hd_status pack_array(packer *self, const hd_slot *slot, uint32_t index, const hd_arg *arg) {
    const bool is_pointer = slot->kind == HD_SLOT_POINTER;
    if (is_pointer && arg->kind == HD_ARG_KIND_NULL && !arg->as.bytes.data)
        return HD_OK;
    if (arg->kind != HD_ARG_KIND_VIEW)
        return refuse_kind(slot, arg);
    const hd_view *view = &arg->as.view;
    hd_extent extent;
    HD_TRY(bind_array(self, view,
                      &(demand){slot->type, slot->type_name, slot->is_const, is_pointer, slot->offset},
                      &extent));
    note_reach(self, &view->buffer->memory, extent, slot->is_const);
    if (is_pointer) {
        if ((view->buffer->memory.address + (uint64_t)view->offset) % VECTOR_BYTES != 0)
            self->packing->facts.flags &= ~(uint32_t)HD_FACT_ALIGNED;
        if (extent.end - extent.begin > (int64_t)INT32_MAX * (slot->type.size > 0 ? slot->type.size : 1))
            self->packing->facts.flags &= ~(uint32_t)HD_FACT_SHORT_ARRAYS;
        return HD_OK;
    }

    hd_packed_view packed = {(uint64_t)view->offset, view->size, view->stride};
    /* A single column has no use for its x stride, and need not cost a variant. */
    if (view->size.x <= 1)
        packed.stride.x = slot->type.size;
    if (packed.stride.x == slot->type.size)
        self->packing->facts.unit_strides |= (uint64_t)1 << index;
    memcpy(self->packing->block + slot->offset, &packed, sizeof packed);
    return HD_OK;
}

static hd_status pack_ref(packer *self, const hd_ref_slot *ref, uint32_t at) {
    uint8_t *field = self->packing->block + at;
    hd_view view = {0};
    bool is_null = false;
    HD_TRY(hd_read_ref(field, &view, &is_null));
    if (is_null)
        return HD_OK;
    memcpy(field, &(hd_packed_ref){.count = view.size.x}, sizeof(hd_packed_ref));
    return bind_array(self, &view, &(demand){ref->element, ref->element_name, ref->is_const, true, at},
                      &(hd_extent){0});
}

static hd_status pack_struct(packer *self, const hd_slot *slot, const hd_arg *arg) {
    if (!arg->as.bytes.data)
        return HD_FAIL(HD_ERR_ARGUMENT, "the pointer to the struct is NULL");
    if (arg->as.bytes.size != slot->size)
        return HD_FAIL(HD_ERR_ARGUMENT, "its type, %s, has a size of %u bytes, and the struct has %zu",
                       slot->type_name, slot->size, arg->as.bytes.size);
    memcpy(self->packing->block + slot->offset, arg->as.bytes.data, slot->size);
    for (const hd_ref_slot *ref = slot->refs, *end = ref + slot->ref_count; ref < end; ref++) {
        const hd_status status = pack_ref(self, ref, slot->offset + ref->offset);
        if (status != HD_OK)
            return HD_BLAME(status, "the field %s%s", slot->name, ref->path);
    }
    return HD_OK;
}

static hd_status pack_value(packer *self, const hd_slot *slot, uint32_t index, const hd_arg *arg) {
    uint8_t *place = self->packing->block + slot->offset;
    /* To C these two are structs, and to a launch they are numbers too. */
    const bool is_half = slot->type.kind == HD_TYPE_F16 || slot->type.kind == HD_TYPE_BF16;
    if (hd_arg_is_number(arg) && (slot->kind == HD_SLOT_SCALAR || is_half)) {
        uint64_t bits = 0;
        HD_TRY(hd_convert_number(slot, arg, &bits));
        memcpy(place, &bits, slot->size < sizeof bits ? slot->size : sizeof bits);
    } else if (arg->kind == HD_ARG_KIND_STRUCT && (slot->kind == HD_SLOT_STRUCT || is_half)) {
        HD_TRY(pack_struct(self, slot, arg));
    } else if (arg->kind == HD_ARG_KIND_DIM && slot->is_dim && slot->size == sizeof(hd_dim)) {
        memcpy(place, &arg->as.dim, sizeof(hd_dim));
    } else {
        return refuse_kind(slot, arg);
    }
    if (slot->is_specialized && slot->size <= sizeof(uint64_t)) {
        self->packing->facts.specialized |= (uint64_t)1 << index;
        memcpy(&self->packing->facts.values[index], place, slot->size);
    }
    return HD_OK;
}

static hd_status pack_one(packer *self, const hd_slot *slot, uint32_t index, const hd_arg *arg) {
    if (arg->reserved != 0)
        return hd_require_zero(arg->reserved, "hd_arg");
    const bool is_array = slot->kind == HD_SLOT_POINTER || slot->kind == HD_SLOT_VIEW;
    return is_array ? pack_array(self, slot, index, arg) : pack_value(self, slot, index, arg);
}

static hd_status refuse_count(const hd_signature *signature, size_t count) {
    hd_bytes names = {0};
    for (uint32_t i = 0; i < signature->slot_count; i++)
        hd_bytes_print(&names, "%s%s", i > 0 ? ", " : "", signature->slots[i].name);
    hd_error_set("it takes %u argument%s (%s), and got %zu", signature->slot_count,
                 signature->slot_count == 1 ? "" : "s",
                 signature->slot_count > 0 ? hd_bytes_text(&names) : "void", count);
    hd_bytes_free(&names);
    return HD_ERR_ARGUMENT;
}

uint32_t hd_most_bindings(const hd_signature *signature) {
    uint32_t count = signature->slot_count;
    for (uint32_t i = 0; i < signature->slot_count; i++)
        count += signature->slots[i].ref_count;
    return count;
}

hd_status hd_pack_arguments(hd_packing *packing, const hd_device *device, const hd_signature *signature,
                            const hd_arg *args, size_t count) {
    if (count != signature->slot_count)
        return refuse_count(signature, count);
    if (count > 0 && !args)
        return HD_FAIL(HD_ERR_ARGUMENT, "the array of arguments is NULL");
    packer self; /* set field by field, to spare each launch the zeroing of `reaches` */
    self.packing = packing;
    self.device = device;
    self.reach_count = 0;
    memset(packing->block, 0, signature->argument_bytes);
    packing->facts.flags |=
        HD_FACT_NO_OVERLAP | (hd_arch_runs_grids(device->info.arch) ? HD_FACT_ALIGNED : HD_FACT_SHORT_ARRAYS);
    for (uint32_t i = 0; i < signature->slot_count; i++) {
        const hd_status status = pack_one(&self, &signature->slots[i], i, &args[i]);
        if (status != HD_OK)
            return HD_BLAME(status, "parameter '%s' (number %u)", signature->slots[i].name, i + 1);
    }
    return HD_OK;
}
