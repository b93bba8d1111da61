#include "driver/cuda/code.h"

#include "format/ptx_image.h"

#include <string.h>

enum {
    LOG_BYTES = 8192,
    /* Larger blocks fill a card no better, and leave more of it idle at the end of a launch. */
    MOST_USUAL_THREADS = 256,
    /* The driver overwrites what does not fit, and its own size holds only a few thousand calls. */
    PRINT_BUFFER_BYTES = 32 << 20,
};

hd_status hd_cuda_load_function(hd_cuda_device *device, const char *ptx, const char *entry, cu_module *module,
                                cu_function *function) {
    char log[LOG_BYTES] = "";
    cu_enum options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)(uintptr_t)(sizeof log - 1)};
    cu_module loaded = NULL;
    const hd_status status =
        CU_CALL(device, cuModuleLoadDataEx, &loaded, ptx, sizeof options / sizeof *options, options, values);
    if (status != HD_OK) {
        size_t length = strlen(log);
        while (length > 0 && log[length - 1] == '\n')
            length--;
        return length > 0 ? HD_FAIL(status, "%s\n%.*s", hd_error_text(), (int)length, log) : status;
    }
    *module = loaded;
    return CU_CALL(device, cuModuleGetFunction, function, loaded, entry);
}

hd_status hd_cuda_function_attribute(hd_cuda_device *device, const hd_cuda_code *code, cu_enum attribute,
                                     uint32_t *value) {
    int answer = 0;
    HD_TRY(CU_CALL(device, cuFuncGetAttribute, &answer, attribute, code->function));
    *value = (uint32_t)answer;
    return HD_OK;
}

/* The driver refuses once any kernel of the context has printed, and then its size has to do. */
static void enlarge_print_buffer(hd_cuda_device *device) {
    size_t bytes = 0;
    if (hd_cuda_note(device, hd_cu.cuCtxGetLimit(&bytes, CU_LIMIT_PRINTF_FIFO_SIZE)) &&
        bytes < PRINT_BUFFER_BYTES)
        hd_cuda_note(device, hd_cu.cuCtxSetLimit(CU_LIMIT_PRINTF_FIFO_SIZE, PRINT_BUFFER_BYTES));
}

static hd_status choose_usual_threads(hd_cuda_device *device, hd_cuda_code *code) {
    int blocks = 0, threads = 0;
    const uint32_t limit = code->max_threads < MOST_USUAL_THREADS ? code->max_threads : MOST_USUAL_THREADS;
    HD_TRY(CU_CALL(device, cuOccupancyMaxPotentialBlockSize, &blocks, &threads, code->function, NULL, 0,
                   (int)limit));
    code->usual_threads = threads > 0 ? (uint32_t)threads : 1;
    return HD_OK;
}

static hd_status load_image(hd_cuda_device *device, const hd_ptx_image *image, hd_cuda_code *code) {
    if (code->source.signature->prints)
        enlarge_print_buffer(device);
    code->moved_shared_bytes = image->moved_shared_bytes;
    HD_TRY(hd_cuda_load_function(device, image->text, image->entry, &code->module, &code->function));
    HD_TRY(hd_cuda_function_attribute(device, code, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                                      &code->max_threads));
    HD_TRY(hd_cuda_function_attribute(device, code, CU_FUNC_ATTRIBUTE_NUM_REGS, &code->registers));
    HD_TRY(hd_cuda_function_attribute(device, code, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                                      &code->static_shared_bytes));
    return code->takes_any_block ? choose_usual_threads(device, code) : HD_OK;
}

static hd_status read_and_load(hd_cuda_device *device, hd_cuda_code *code, hd_arena *arena) {
    hd_ptx_image image = {0};
    hd_codec reader = hd_codec_reader(code->source.image->code, arena);
    hd_code_ptx_image(&reader, &image);
    const hd_codec_result result = hd_codec_finish(&reader);
    if (result == HD_CODEC_NO_MEMORY)
        return HD_FAIL_MEMORY("its image");
    if (result != HD_CODEC_OK || !image.text || !image.entry)
        return HD_FAIL(HD_ERR_COMPILE, "its image is malformed");
    HD_TRY(hd_cuda_enter(device));
    return hd_cuda_leave(device, load_image(device, &image, code));
}

hd_status hd_cuda_load(void *device, const hd_signature *signature, const hd_facts *facts,
                       const hd_image *image, void **code) {
    hd_cuda_code *loaded = malloc(sizeof *loaded);
    if (!loaded)
        return HD_FAIL_MEMORY("its code");
    *loaded = (hd_cuda_code){.source = {.signature = signature, .image = image},
                             .takes_any_block = !signature->group_reason &&
                                                signature->declared_group[0] == 0 && facts->group[0] == 0};
    if (image->fault_site_count > 0)
        hd_cuda_add_fault_source(device, &loaded->source);
    hd_arena arena = {0};
    const hd_status status = read_and_load(device, loaded, &arena);
    hd_arena_free(&arena);
    if (status == HD_OK)
        *code = loaded;
    else
        hd_cuda_unload(device, loaded);
    return status;
}

void hd_cuda_unload(void *device, void *code) {
    hd_cuda_code *loaded = code;
    if (loaded->source.id != 0)
        hd_cuda_remove_fault_source(device, &loaded->source);
    if (loaded->module && hd_cuda_enter_quietly(device)) {
        hd_cuda_note(device, hd_cu.cuModuleUnload(loaded->module));
        hd_cuda_leave(device, HD_OK);
    }
    free(loaded);
}
