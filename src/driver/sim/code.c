#include "driver/sim/code.h"

#include <stdlib.h>

#define IMPORT(name) {"hd_sim_" #name, (hd_host_function *)hd_sim_##name},
static const hd_host_import hooks[] = {HD_SIM_HOOKS(IMPORT){NULL, NULL}};

static hd_sim_context *contexts_of(const hd_sim_code *code) {
    return (hd_sim_context *)code->contexts.data;
}

static uint32_t *callees_of(const hd_sim_code *code) {
    return (uint32_t *)code->callees.data;
}

static bool add_context(hd_sim_code *code, hd_sim_context context, uint32_t first_site, uint32_t site_count) {
    const size_t first_place = code->callees.size / sizeof(uint32_t);
    context.first_place = (uint32_t)first_place;
    context.offset = context.first_place - first_site;
    /* A failure must not outlast the launch that met it. */
    code->callees.failed = code->contexts.failed = false;
    if (first_place + site_count >= HD_SIM_NONE ||
        !hd_bytes_extend(&code->callees, ((size_t)site_count + 1) * sizeof(uint32_t)))
        return false;
    hd_bytes_append(&code->contexts, &context, sizeof context);
    return !code->contexts.failed;
}

bool hd_sim_enter_context(hd_sim_code *code, uint32_t place, uint32_t function, uint32_t *offset) {
    hd_lock(&code->lock);
    uint32_t number = callees_of(code)[place];
    while (number != 0 && contexts_of(code)[number].function != function)
        number = contexts_of(code)[number].sibling;
    const hd_sim_function *callee = &code->image.functions[function];
    const hd_sim_context fresh = {.caller = place, .function = function, .sibling = callees_of(code)[place]};
    if (number == 0 && add_context(code, fresh, callee->first_site, callee->site_count))
        number = callees_of(code)[place] = (uint32_t)(code->contexts.size / sizeof fresh) - 1;
    *offset = contexts_of(code)[number].offset;
    hd_unlock(&code->lock);
    return number != 0;
}

const hd_sim_site *hd_sim_site_at(hd_sim_code *code, uint32_t place, uint32_t *caller) {
    hd_lock(&code->lock);
    const hd_sim_context *context = contexts_of(code) + code->contexts.size / sizeof *context - 1;
    while (context->first_place > place)
        context--;
    *caller = context->caller;
    const hd_sim_site *site = &code->image.sites[place - context->offset];
    hd_unlock(&code->lock);
    return site;
}

static hd_status read_and_map(hd_sim_code *code, hd_span coded) {
    hd_sim_image *image = &code->image;
    hd_codec reader = hd_codec_reader(coded, &code->arena);
    hd_code_sim_image(&reader, image);
    const hd_codec_result result = hd_codec_finish(&reader);
    if (result == HD_CODEC_NO_MEMORY)
        return HD_FAIL_MEMORY("its image");
    if (result != HD_CODEC_OK || image->function_count == 0)
        return HD_FAIL(HD_ERR_COMPILE, "its image is malformed");
    if (!add_context(code, (hd_sim_context){.caller = HD_SIM_NONE}, 0,
                     image->functions[0].first_site + image->functions[0].site_count))
        return HD_FAIL_MEMORY("its code");
    HD_TRY(hd_host_code_load(&code->mapped, code->signature->name, &image->code, hooks));
    code->exports = ((hd_sim_entry *)code->mapped.entry)();
    return HD_OK;
}

hd_status hd_sim_load(const hd_sim_settings *settings, const hd_signature *signature, const hd_image *image,
                      hd_sim_code **code) {
    hd_sim_code *loaded = malloc(sizeof *loaded);
    if (!loaded)
        return HD_FAIL_MEMORY("its code");
    *loaded = (hd_sim_code){.settings = settings, .signature = signature, .lock = PTHREAD_MUTEX_INITIALIZER};
    const hd_status status = read_and_map(loaded, image->code);
    if (status == HD_OK)
        *code = loaded;
    else
        hd_sim_unload(loaded);
    return status;
}

void hd_sim_unload(hd_sim_code *code) {
    hd_host_code_unload(&code->mapped);
    hd_bytes_free(&code->contexts);
    hd_bytes_free(&code->callees);
    hd_arena_free(&code->arena);
    free(code);
}
