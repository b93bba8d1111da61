#include "runtime/variants.h"

#include "runtime/grid.h"

#include <errno.h>
#include <string.h>

/* From the first count on, new variants leave specialized values out. From the second on, they know nothing.
 */
enum { MOST_SPECIALIZED = 256, MOST_VARIANTS = 320 };

typedef struct hd_variant {
    struct hd_variant *next;
    void *code;
    hd_facts facts;
    hd_image image; /* points into the next two */
    hd_bytes reply;
    hd_arena arena;
} variant;

static const hd_facts no_facts;

hd_facts hd_likely_facts(const hd_signature *signature, bool is_gpu, hd_dim group) {
    hd_facts facts = {.flags = HD_FACT_SMALL_RANGE | HD_FACT_NO_OVERLAP};
    if (is_gpu)
        facts.flags |= HD_FACT_ALIGNED | HD_FACT_ONE_GRID;
    hd_note_group(signature, is_gpu, group, &facts);
    for (uint32_t i = 0; i < signature->slot_count; i++)
        if (signature->slots[i].kind == HD_SLOT_VIEW)
            facts.unit_strides |= (uint64_t)1 << i;
    return facts;
}

static size_t bucket_of(const hd_facts *facts) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15U;
    uint64_t hash =
        (facts->unit_strides << 27) + (facts->group[0] << 16) + (facts->group[1] << 5) + facts->flags;
    for (uint64_t left = facts->specialized; left != 0; left &= left - 1)
        hash = hash * golden_ratio + facts->values[__builtin_ctzll(left)];
    return (size_t)((hash * golden_ratio) >> 32) * HD_VARIANT_BUCKETS >> 32;
}

static variant *find_in(variant *list, const hd_variants *variants, const hd_facts *facts) {
    const size_t used_bytes =
        offsetof(hd_facts, values) + variants->signature->slot_count * sizeof *facts->values;
    while (list && memcmp(&list->facts, facts, used_bytes) != 0)
        list = list->next;
    return list;
}

static variant *find(const hd_variants *variants, const hd_facts *facts) {
    return find_in(atomic_load_explicit(&variants->buckets[bucket_of(facts)], memory_order_acquire), variants,
                   facts);
}

static void free_variant(const hd_device *device, variant *old) {
    if (old->code)
        device->driver->unload(device->handle, old->code);
    hd_bytes_free(&old->reply);
    hd_arena_free(&old->arena);
    free(old);
}

static hd_status build(const hd_variants *variants, variant *fresh) {
    const hd_device *device = variants->device;
    hd_build_request request = hd_program_request(variants->program, variants->signature);
    request.facts = fresh->facts;
    request.arch = device->info.arch;
    request.tune_for_host = true;
    request.output = HD_OUTPUT_IMAGE;
    HD_TRY(hd_compiler_build(&variants->program->context->compiler, &request, &fresh->reply));
    hd_codec reader = hd_codec_reader(hd_bytes_span(&fresh->reply), &fresh->arena);
    hd_code_image(&reader, &fresh->image);
    HD_TRY(hd_compiler_check_reply(&reader));
    return device->driver->load(device->handle, variants->signature, &fresh->facts, &fresh->image,
                                &fresh->code);
}

/* Returns the variant if another thread makes it first. Otherwise `fresh` is this thread's to build. */
static const variant *await_or_claim(hd_variants *variants, variant *fresh) {
    hd_lock(&variants->lock);
    while (find_in(variants->unfinished, variants, &fresh->facts))
        hd_condition_wait(&variants->finished, &variants->lock);
    const variant *found = find(variants, &fresh->facts);
    if (!found) {
        fresh->next = variants->unfinished;
        variants->unfinished = fresh;
    }
    hd_unlock(&variants->lock);
    return found;
}

static void conclude(hd_variants *variants, variant *fresh, bool is_built) {
    hd_lock(&variants->lock);
    variant **link = &variants->unfinished;
    while (*link != fresh)
        link = &(*link)->next;
    *link = fresh->next;
    if (is_built) {
        const size_t bucket = bucket_of(&fresh->facts);
        fresh->next = atomic_load(&variants->buckets[bucket]);
        atomic_store(&variants->buckets[bucket], fresh);
        atomic_fetch_add(&variants->count, 1);
    }
    hd_condition_wake_all(&variants->finished);
    hd_unlock(&variants->lock);
}

/* A failure is not remembered: it may have been the machine's, not the kernel's. */
static hd_status compile(hd_variants *variants, const hd_facts *facts, const void **code) {
    variant *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return HD_FAIL_MEMORY("a variant");
    fresh->facts = *facts;
    const variant *found = await_or_claim(variants, fresh);
    if (found) {
        free(fresh);
        *code = found->code;
        return HD_OK;
    }
    const int saved_errno = errno; /* a launch leaves it alone, whether or not it compiles */
    const hd_status status = build(variants, fresh);
    errno = saved_errno;
    conclude(variants, fresh, status == HD_OK);
    if (status == HD_OK)
        *code = fresh->code;
    else
        free_variant(variants->device, fresh);
    return status;
}

hd_status hd_variants_get(hd_variants *variants, const hd_facts *facts, const void **code) {
    if (variants->device->without_facts)
        facts = &no_facts;
    const variant *found = find(variants, facts);
    if (found) {
        *code = found->code;
        return HD_OK;
    }
    const size_t count = atomic_load(&variants->count);
    if (facts->specialized != 0 && count >= MOST_SPECIALIZED) {
        hd_facts fewer = {0};
        memcpy(&fewer, facts, offsetof(hd_facts, specialized));
        return hd_variants_get(variants, &fewer, code);
    }
    if (facts != &no_facts && count >= MOST_VARIANTS)
        return hd_variants_get(variants, &no_facts, code);
    return compile(variants, facts, code);
}

void hd_variants_free(hd_variants *variants) {
    for (size_t i = 0; i < HD_VARIANT_BUCKETS; i++) {
        for (variant *old = atomic_load(&variants->buckets[i]), *next; old; old = next) {
            next = old->next;
            free_variant(variants->device, old);
        }
    }
}
