/* A program to be debugged: host (path|source) FILE. It leaves its directory before it runs the kernel. */
#include <heddle/heddle.h>

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* What another JIT in the process exports. Heddle must leave it alone, and gdb must see both. */
// NOLINTBEGIN(bugprone-reserved-identifier)
__attribute__((visibility("default"))) struct {
    uint32_t version, action;
    void *subject, *first;
} __jit_debug_descriptor = {.version = 1};

__attribute__((visibility("default"))) void __jit_debug_register_code(void);
void __jit_debug_register_code(void) {}
// NOLINTEND(bugprone-reserved-identifier)

static const char source[] = "#include <heddle/kernel.h>\n"
                             "HD_KERNEL void apart(int *out) {\n"
                             "    out[hd_global_id().x] = 7;\n"
                             "}\n";

int main(int count, char **words) {
    if (count != 3)
        return 2;
    const hd_program_desc desc = strcmp(words[1], "path") == 0
                                     ? (hd_program_desc){.path = words[2]}
                                     : (hd_program_desc){.source = source, .name = words[2]};
    hd_context *context;
    hd_device *device;
    hd_program *program;
    hd_kernel *kernel;
    hd_view out;
    HD_CHECK(hd_context_create(NULL, &context));
    HD_CHECK(hd_device_open(context, NULL, &device));
    HD_CHECK(hd_program_create(context, &desc, &program));
    if (chdir("/") != 0)
        return 1;
    HD_CHECK(hd_kernel_load(device, program, "apart", &kernel));
    HD_CHECK(hd_alloc(device, HD_TYPE(int32_t), HD_DIM(4), &out));
    HD_CHECK(HD_LAUNCH(hd_device_stream(device), kernel, HD_RANGE(4), out));
    HD_CHECK(hd_stream_wait(hd_device_stream(device)));
    printf("the other JIT has %s\n", __jit_debug_descriptor.first ? "an entry" : "no entry");
    HD_RELEASE(out.buffer, kernel, program, device, context);
}
