#include "runtime/variants.h"

#include "runtime/bundled.h"
#include "runtime/grid.h"

#include <errno.h>
#include <string.h>

/* From the first count on, new variants leave specialized values out. From the second on, they know nothing.
 */
enum { MOST_SPECIALIZED = 256, MOST_VARIANTS = 320 };

static const hd_facts no_facts;

hd_facts hd_likely_facts(const hd_signature *signature, bool is_gpu, hd_dim group) {
    hd_facts facts = {.flags = HD_FACT_SMALL_RANGE | HD_FACT_NO_OVERLAP};
    facts.flags |= is_gpu ? HD_FACT_ALIGNED | HD_FACT_ONE_GRID : HD_FACT_SHORT_ARRAYS;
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

static hd_variant *find_in(hd_variant *list, const hd_variants *variants, const hd_facts *facts) {
    const size_t used_bytes =
        offsetof(hd_facts, values) + variants->signature->slot_count * sizeof *facts->values;
    while (list && memcmp(&list->facts, facts, used_bytes) != 0)
        list = list->next;
    return list;
}

/* Needs the lock. What it finds comes held. */
static hd_variant *find(const hd_variants *variants, const hd_facts *facts) {
    hd_variant *found = find_in(variants->buckets[bucket_of(facts)], variants, facts);
    if (found)
        hd_hold(&found->object);
    return found;
}

/* ---- Making ---- */

static void destroy_variant(hd_object *object) {
    hd_variant *old = (hd_variant *)object;
    if (old->code)
        old->device->driver->unload(old->device->handle, old->code);
    hd_held_image_free(&old->held);
}

static const hd_class variant_class = {.name = "variant", .destroy = destroy_variant};

static hd_status obtain(const hd_variants *variants, hd_variant *fresh) {
    if (variants->bundled)
        return hd_decode_image(hd_choose_bundled(variants->bundled, &fresh->facts)->image, &fresh->held);
    hd_build_request request = hd_program_request(variants->program, variants->signature, true);
    request.facts = fresh->facts;
    request.arch = variants->device->info.arch;
    request.tune_for_host = true;
    request.output = HD_OUTPUT_IMAGE;
    if (variants->device->driver->runs_source) {
        request.directory = variants->program->directory;
        request.path = variants->program->name;
        request.source = variants->program->source;
    }
    return hd_obtain_image(variants->program, &request, &fresh->held);
}

static hd_status build(const hd_variants *variants, hd_variant *fresh) {
    const hd_device *device = variants->device;
    HD_TRY(obtain(variants, fresh));
    const int64_t start = hd_nanoseconds();
    const hd_status status = device->driver->load(device->handle, variants->signature, &fresh->facts,
                                                  &fresh->held.image, &fresh->code);
    hd_trace_step(&variants->program->context->trace, "load",
                  (hd_trace_subject){variants->program->name, variants->signature->name, device->info.arch},
                  start);
    return status;
}

/* Returns the variant if another thread makes it first. Otherwise `fresh` is this thread's to build. */
static hd_variant *await_or_claim(hd_variants *variants, hd_variant *fresh) {
    hd_lock(&variants->lock);
    while (find_in(variants->unfinished, variants, &fresh->facts))
        hd_condition_wait(&variants->finished, &variants->lock);
    hd_variant *found = find(variants, &fresh->facts);
    if (!found) {
        fresh->next = variants->unfinished;
        variants->unfinished = fresh;
    }
    hd_unlock(&variants->lock);
    return found;
}

static void conclude(hd_variants *variants, hd_variant *fresh, bool is_built) {
    hd_lock(&variants->lock);
    hd_variant **link = &variants->unfinished;
    while (*link != fresh)
        link = &(*link)->next;
    *link = fresh->next;
    if (is_built) {
        hd_variant **bucket = &variants->buckets[bucket_of(&fresh->facts)];
        hd_hold(&fresh->object);
        fresh->next = *bucket;
        *bucket = fresh;
        atomic_fetch_add(&variants->count, 1);
    }
    hd_condition_wake_all(&variants->finished);
    hd_unlock(&variants->lock);
}

/* A failure is not remembered: it may have been the machine's, not the kernel's. */
static hd_status make(hd_variants *variants, const hd_facts *facts, hd_variant **variant) {
    hd_variant *fresh = hd_object_create(&variant_class, sizeof *fresh, NULL);
    if (!fresh)
        return HD_ERR_MEMORY;
    fresh->object.parent = variants->kernel;
    hd_hold(variants->kernel);
    fresh->device = variants->device;
    fresh->facts = *facts;
    hd_status status = HD_OK;
    *variant = await_or_claim(variants, fresh);
    if (!*variant) {
        const int saved_errno = errno; /* a launch leaves it alone, whether or not it compiles */
        status = build(variants, fresh);
        errno = saved_errno;
        conclude(variants, fresh, status == HD_OK);
        *variant = status == HD_OK ? fresh : NULL;
    }
    if (*variant != fresh)
        hd_drop(&fresh->object);
    return status;
}

hd_status hd_variants_get(hd_variants *variants, const hd_facts *facts, hd_variant **variant) {
    if (variants->device->without_facts)
        facts = &no_facts;
    if (variants->bundled)
        facts = &hd_choose_bundled(variants->bundled, facts)->facts;
    hd_lock(&variants->lock);
    *variant = find(variants, facts);
    hd_unlock(&variants->lock);
    if (*variant)
        return HD_OK;
    const size_t count = variants->bundled ? 0 : atomic_load(&variants->count);
    if (facts->specialized != 0 && count >= MOST_SPECIALIZED) {
        hd_facts fewer = {0};
        memcpy(&fewer, facts, offsetof(hd_facts, specialized));
        return hd_variants_get(variants, &fewer, variant);
    }
    if (facts != &no_facts && count >= MOST_VARIANTS)
        return hd_variants_get(variants, &no_facts, variant);
    return make(variants, facts, variant);
}

/* ---- Letting go ---- */

/* Moves the finished variants to a list. They are dropped later, when no lock is held. */
static void detach(hd_variants *variants, hd_variant **detached) {
    hd_lock(&variants->lock);
    for (size_t i = 0; i < HD_VARIANT_BUCKETS; i++) {
        while (variants->buckets[i]) {
            hd_variant *old = variants->buckets[i];
            variants->buckets[i] = old->next;
            old->next = *detached;
            *detached = old;
        }
    }
    atomic_store(&variants->count, 0);
    hd_unlock(&variants->lock);
}

static void drop_all(hd_variant *detached) {
    for (hd_variant *next; detached; detached = next) {
        next = detached->next;
        hd_drop(&detached->object);
    }
}

void hd_variants_clear_all(hd_context *context, const hd_device *device) {
    hd_variant *detached = NULL;
    hd_lock(&context->lock);
    for (hd_variants *variants = context->kernels; variants; variants = variants->next)
        if (!device || variants->device == device)
            detach(variants, &detached);
    hd_unlock(&context->lock);
    drop_all(detached);
}

hd_status hd_variants_open(hd_variants *variants) {
    hd_context *context = variants->program->context;
    variants->lock = HD_NEW_MUTEX;
    variants->finished = HD_NEW_CONDITION;
    hd_lock(&context->lock);
    variants->link = &context->kernels;
    variants->next = context->kernels;
    if (variants->next)
        variants->next->link = &variants->next;
    context->kernels = variants;
    hd_unlock(&context->lock);
    return hd_find_bundled(variants->program, variants->signature, &variants->device->info,
                           &variants->bundled);
}

void hd_variants_close(hd_variants *variants) {
    hd_context *context = variants->program->context;
    hd_lock(&context->lock);
    *variants->link = variants->next;
    if (variants->next)
        variants->next->link = variants->link;
    hd_unlock(&context->lock);
    hd_variant *detached = NULL;
    detach(variants, &detached);
    drop_all(detached);
}
