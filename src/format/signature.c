#include "format/signature.h"

void hd_code_type(hd_codec *codec, hd_type *type) {
    hd_code_u32(codec, &type->kind);
    hd_code_u32(codec, &type->size);
    hd_code_u32(codec, &type->alignment);
    hd_code_require(codec, type->kind <= HD_TYPE_STRUCT);
}

static bool has_size_of_its_kind(const hd_slot *slot) {
    switch (slot->kind) {
    case HD_SLOT_SCALAR:
        return slot->size == slot->type.size && slot->size <= sizeof(uint64_t);
    case HD_SLOT_STRUCT:
        return slot->size == slot->type.size;
    case HD_SLOT_POINTER:
        return slot->size == sizeof(uint64_t);
    case HD_SLOT_VIEW:
        return slot->size == sizeof(hd_packed_view);
    default:
        return false;
    }
}

static void code_ref(hd_codec *codec, hd_ref_slot *ref, uint32_t struct_size) {
    const hd_record record = hd_begin_record(codec);
    hd_code_text(codec, &ref->path);
    hd_code_u32(codec, &ref->offset);
    hd_code_type(codec, &ref->element);
    hd_code_text(codec, &ref->element_name);
    hd_code_bool(codec, &ref->is_const);
    hd_code_require(codec, ref->offset + sizeof(hd_packed_ref) <= struct_size);
    hd_end_record(codec, record);
}

static void code_slot(hd_codec *codec, hd_slot *slot) {
    const hd_record record = hd_begin_record(codec);
    hd_code_text(codec, &slot->name);
    hd_code_u32(codec, &slot->kind);
    hd_code_u32(codec, &slot->offset);
    hd_code_u32(codec, &slot->size);
    hd_code_type(codec, &slot->type);
    hd_code_text(codec, &slot->type_name);
    hd_code_bool(codec, &slot->is_const);
    hd_code_bool(codec, &slot->is_dim);
    hd_code_bool(codec, &slot->is_specialized);
    hd_code_require(codec, has_size_of_its_kind(slot));
    hd_ref_slot *refs = hd_code_array(codec, slot->refs, &slot->ref_count, sizeof *refs);
    if (!codec->output)
        slot->refs = refs;
    for (hd_ref_slot *ref = refs; ref != NULL && ref < refs + slot->ref_count; ref++)
        code_ref(codec, ref, slot->size);
    hd_end_record(codec, record);
}

void hd_code_signature(hd_codec *codec, hd_signature *signature) {
    const hd_record record = hd_begin_record(codec);
    hd_code_text(codec, &signature->name);
    hd_code_optional_text(codec, &signature->refusal);
    hd_code_u32(codec, &signature->argument_bytes);
    hd_slot *slots = hd_code_array(codec, signature->slots, &signature->slot_count, sizeof *slots);
    if (!codec->output)
        signature->slots = slots;
    hd_code_require(codec, signature->slot_count <= HD_MAX_PARAMETERS &&
                               signature->argument_bytes <= HD_MAX_ARGUMENT_BYTES);
    for (uint32_t i = 0; i < signature->slot_count; i++) {
        code_slot(codec, &slots[i]);
        hd_code_require(codec, (uint64_t)slots[i].offset + slots[i].size <= signature->argument_bytes);
    }
    for (int axis = 0; axis < 3; axis++)
        hd_code_u32(codec, &signature->declared_group[axis]);
    hd_code_optional_text(codec, &signature->group_reason);
    hd_code_u64(codec, &signature->shared_bytes);
    hd_code_bool(codec, &signature->prints);
    if (hd_record_goes_on(codec))
        hd_code_u32(codec, &signature->most_group_threads);
    hd_end_record(codec, record);
}
