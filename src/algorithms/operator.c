#include "algorithms/operator.h"

#include <inttypes.h>
#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

/* Names go into C source, so nothing else may pass for one. A type's may have several words. */
static hd_status check_name(const char *field, const char *name, const char *characters) {
    size_t length = 0;
    while (name[length] && (strchr(characters, name[length]) || (uint8_t)name[length] > INT8_MAX))
        length++;
    return length > 0 && !name[length]
               ? HD_OK
               : HD_FAIL(HD_ERR_ARGUMENT, "'%s' is \"%s\", which is no name in C", field, name);
}

hd_status hd_check_operator(const hd_operator *custom, hd_op op, bool *is_given) {
    *is_given =
        custom->source || custom->function || custom->type || custom->source_name || custom->include_dirs;
    HD_TRY(hd_require_zero(custom->reserved, "operator"));
    if ((unsigned)op > HD_OP_ARGMAX)
        return HD_FAIL(HD_ERR_ARGUMENT, "'op' is %d, which is no hd_op", (int)op);
    if (!*is_given)
        return HD_OK;
    if (op != HD_OP_SUM)
        return HD_FAIL(HD_ERR_ARGUMENT, "the descriptor has both an 'op' and a 'custom' operator");
    if (!custom->source || !custom->function)
        return HD_FAIL(HD_ERR_ARGUMENT, "the operator has no '%s'", custom->source ? "function" : "source");
    return check_name("function", custom->function, LETTERS);
}

/* ---- The source ---- */

static const char *const own_names[] = {"hd_item_", "hd_first_", "hd_second_"};

static const char *const scalar_names[HD_TYPE_STRUCT + 1] = {
    [HD_TYPE_BOOL] = "bool",    [HD_TYPE_I8] = "int8_t",    [HD_TYPE_U8] = "uint8_t",
    [HD_TYPE_I16] = "int16_t",  [HD_TYPE_U16] = "uint16_t", [HD_TYPE_I32] = "int32_t",
    [HD_TYPE_U32] = "uint32_t", [HD_TYPE_I64] = "int64_t",  [HD_TYPE_U64] = "uint64_t",
    [HD_TYPE_F16] = "hd_f16",   [HD_TYPE_BF16] = "hd_bf16", [HD_TYPE_F32] = "float",
    [HD_TYPE_F64] = "double"};

static void print_user_text(hd_bytes *text, const hd_operator *custom) {
    const char byte_order_mark[] = "\xef\xbb\xbf";
    const size_t mark_size = strlen(byte_order_mark);
    hd_bytes_print(text, "#include <heddle/kernel.h>\n#line 1 \"");
    for (const char *at = custom->source_name ? custom->source_name : "<operator>"; *at; at++)
        hd_bytes_print(text, "\\%03o", (uint8_t)*at);
    /* The second line break is for a text that ends in a backslash. */
    hd_bytes_print(text, "\"\n%s\n\n",
                   custom->source +
                       (strncmp(custom->source, byte_order_mark, mark_size) == 0 ? mark_size : 0));
}

static hd_status print_type(hd_bytes *text, const hd_named_type *named, const char *own_name) {
    const char *name = named->name ? named->name : scalar_names[named->type.kind];
    if (!name)
        return HD_FAIL(HD_ERR_ARGUMENT, "'%s' holds structs, so '%s' must name their type", named->view_name,
                       named->field);
    HD_TRY(check_name(named->field, name, LETTERS " "));
    hd_bytes_print(text, "#line 1 \"<the operator's %s>\"\ntypedef %s %s;\n", named->field, name, own_name);
    return HD_OK;
}

/* A conversion that could change a value shows that the function is for other types than the views'. */
static void print_call(hd_bytes *text, const hd_operator *custom, bool is_binary) {
    hd_bytes_print(text,
                   "#pragma clang diagnostic push\n"
                   "#pragma clang diagnostic error \"-Wconversion\"\n"
                   "static hd_item_ hd_operate_(hd_first_ hd_a%s) {\n"
                   "#line 1 \"<the call of the operator's function>\"\n"
                   "    return %s(hd_a%s);\n"
                   "}\n"
                   "#pragma clang diagnostic pop\n",
                   is_binary ? ", hd_second_ hd_b" : "", custom->function, is_binary ? ", hd_b" : "");
}

/* An error in the user's text, such as an open brace, may only show in what follows it. */
static void blame_user_text(const hd_call *call, const hd_operator *custom) {
    hd_bytes text = {0};
    hd_program *program = NULL;
    print_user_text(&text, custom);
    const hd_program_desc desc = {
        .source = hd_bytes_text(&text), .name = "<algorithms>", .include_dirs = custom->include_dirs};
    if (!text.failed)
        (void)hd_program_create(hd_device_context(hd_stream_device(call->stream)), &desc, &program);
    hd_release(program);
    hd_bytes_free(&text);
}

hd_status hd_load_operator(const hd_call *call, const hd_operator *custom, const hd_operator_types *types,
                           const char *file_name, const char *body, const char *name, hd_loaded *loaded) {
    hd_bytes front = {0};
    hd_status status = HD_OK;
    print_user_text(&front, custom);
    for (size_t i = 0; i < sizeof own_names / sizeof *own_names && i < types->count && status == HD_OK; i++)
        status = print_type(&front, &types->items[i], own_names[i]);
    print_call(&front, custom, types->count == 3);
    /* Keeping the order across a warp costs a processor more than its vectors gain. */
    loaded->threads = hd_is_serial(call) ? 1 : (int32_t)call->info.warp_size;
    hd_bytes_print(&front, "#define HD_CUSTOM\n#define HD_THREADS %" PRId32 "\n", loaded->threads);
    if (status == HD_OK)
        status = hd_load_source(call, &front, file_name, body, custom->include_dirs, name, &loaded->kernel);
    hd_bytes_free(&front);
    if (status == HD_ERR_COMPILE)
        blame_user_text(call, custom);
    return status;
}
