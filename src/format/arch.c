#include "format/arch.h"

#include "base/text.h"
#include "format/cpu_image.h"
#include "format/opencl_image.h"
#include "format/ptx_image.h"

#include <string.h>

/* Of what bitcode may call: the functions of <heddle/intrinsics.h>. */
enum { BITCODE_ABI = 1 };

const char hd_bitcode_arch[] = "sim";
const char hd_opencl_arch[] = "opencl";

const char *const hd_portable_archs[] = {"x86-64-v2",    "x86-64-v3",     "x86-64-v4", "sm_70",
                                         hd_opencl_arch, hd_bitcode_arch, NULL};

static size_t family_length(const char *arch) {
    size_t length = strlen(arch);
    while (length > 0 && arch[length - 1] >= '0' && arch[length - 1] <= '9')
        length--;
    return length;
}

uint32_t hd_arch_level(const char *arch) {
    uint32_t level = 0;
    return hd_parse_count(arch + family_length(arch), UINT32_MAX, &level) ? level : 0;
}

bool hd_arch_runs(const char *device, const char *code) {
    const size_t length = family_length(code);
    return family_length(device) == length && memcmp(device, code, length) == 0 &&
           hd_arch_level(code) <= hd_arch_level(device);
}

uint32_t hd_arch_abi(const char *arch) {
    if (hd_arch_runs(arch, "x86-64-v"))
        return HD_CPU_ABI;
    if (hd_arch_is_ptx(arch))
        return HD_PTX_ABI;
    if (strcmp(arch, hd_opencl_arch) == 0)
        return HD_OPENCL_ABI;
    return strcmp(arch, hd_bitcode_arch) == 0 ? BITCODE_ABI : 0;
}

bool hd_arch_is_ptx(const char *arch) {
    return strncmp(arch, "sm_", 3) == 0;
}

bool hd_arch_runs_grids(const char *arch) {
    return hd_arch_is_ptx(arch) || strcmp(arch, hd_opencl_arch) == 0;
}
