#include "runtime/context.h"

#include "base/environment.h"
#include "runtime/abi.h"

static void destroy_context(hd_object *object) {
    hd_context *context = (hd_context *)object;
    hd_compiler_close(&context->compiler);
    hd_bytes_free(&context->default_selector);
    hd_bytes_free(&context->listing);
    hd_arena_free(&context->listing_arena);
}

const hd_class hd_context_class = {.name = "context", .destroy = destroy_context};

static hd_status override_switch(bool *option, hd_switch value, const char *name) {
    if ((unsigned)value > HD_OFF)
        return HD_FAIL(HD_ERR_ARGUMENT, "%s is %d, not HD_DEFAULT, HD_ON or HD_OFF", name, (int)value);
    if (value != HD_DEFAULT)
        *option = value == HD_ON;
    return HD_OK;
}

hd_status hd_override_options(hd_compile_options *options, hd_optimization optimization, hd_switch fast_math,
                              hd_switch verify) {
    if ((unsigned)optimization > HD_OPTIMIZE_O2)
        return HD_FAIL(HD_ERR_ARGUMENT, "optimization is %d, which is no hd_optimization", (int)optimization);
    if (optimization != HD_OPTIMIZE_DEFAULT)
        options->level = (uint32_t)(optimization - HD_OPTIMIZE_O0);
    HD_TRY(override_switch(&options->fast_math, fast_math, "fast_math"));
    return override_switch(&options->verify, verify, "verify");
}

static hd_status configure(hd_context *context, const hd_context_desc *desc) {
    context->listing_lock = HD_NEW_MUTEX;
    context->options.level = 2;
    HD_TRY(hd_override_options(&context->options, desc->optimization, desc->fast_math, desc->verify));

    const char *selector = desc->device;
    if (!selector && !desc->ignore_environment) {
        selector = hd_environment_variable("HEDDLE_DEVICE");
        context->selector_is_from_environment = selector != NULL;
    }
    hd_bytes_print(&context->default_selector, "%s", selector ? selector : "best");
    if (context->default_selector.failed)
        return HD_FAIL_MEMORY("the default selector");
    return hd_compiler_open(&context->compiler, desc->compiler, !desc->ignore_environment,
                            desc->compile_timeout_ms);
}

hd_status hd_context_create_sized(const hd_context_desc *desc, size_t desc_size, hd_context **context) {
    HD_CLEAR_RESULT(context, NULL);
    hd_context_desc own;
    HD_TRY(hd_read_desc(&own, sizeof own, desc, desc_size));
    HD_TRY(hd_require_zero(own.reserved, "descriptor"));
    hd_context *made = hd_object_create(&hd_context_class, sizeof *made, NULL);
    if (!made)
        return HD_ERR_MEMORY;
    const hd_status status = configure(made, &own);
    *context = hd_keep_if_ok(made, status);
    return status;
}
