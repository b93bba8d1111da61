/* Our declarations of the driver API against the toolkit's cuda.h. */
#include <heddle/cuda.h>

#include "support.h"

#ifdef HAS_CUDA_H
#define CUDA_ENABLE_DEPRECATED
#include <cuda.h>
#endif

#if defined(CUDA_VERSION) && CUDA_VERSION >= 13000

/* With this, api.h leaves the names of the constants to cuda.h. */
#define CU_LISTS_ONLY
#include "driver/cuda/api.h"

#define SAME(ours, theirs) check_same((long long)(ours), (long long)(theirs), #theirs)

static void check_same(long long ours, long long theirs, const char *name) {
    if (ours != theirs)
        fail_msg("%s is %lld in cuda.h, and we have %lld", name, theirs, ours);
}

TEST(constants_have_the_toolkits_values) {
#define RESULT(name, value) SAME(value, CUDA_##name);
#define ATTRIBUTE(name, value) SAME(value, CU_DEVICE_ATTRIBUTE_##name);
#define CONSTANT(name, value) SAME(value, CU_##name);
    CU_RESULTS(RESULT)
    CU_CARD_ATTRIBUTES(ATTRIBUTE)
    CU_CONSTANTS(CONSTANT)
    SAME(CU_LEGACY_STREAM_HANDLE, (uintptr_t)CU_STREAM_LEGACY);
    SAME(CU_PER_THREAD_STREAM_HANDLE, (uintptr_t)CU_STREAM_PER_THREAD);
    SAME(CU_DEDICATED_MEMORY, CUDA_EXTERNAL_MEMORY_DEDICATED);
}

TEST(public_enums_have_the_toolkits_values) {
#define PREFERENCE(name) SAME(HD_CUDA_PREFER_##name, CU_FUNC_CACHE_PREFER_##name)
#define HANDLE(name) SAME(HD_CUDA_HANDLE_##name, CU_EXTERNAL_MEMORY_HANDLE_TYPE_##name)
    PREFERENCE(NONE);
    PREFERENCE(SHARED);
    PREFERENCE(L1);
    PREFERENCE(EQUAL);
    HANDLE(OPAQUE_FD);
    HANDLE(OPAQUE_WIN32);
    HANDLE(OPAQUE_WIN32_KMT);
    HANDLE(D3D12_HEAP);
    HANDLE(D3D12_RESOURCE);
    HANDLE(D3D11_RESOURCE);
    HANDLE(D3D11_RESOURCE_KMT);
}

#define FIELD(ours, field, theirs, their_field)                                                              \
    (SAME(offsetof(ours, field), offsetof(theirs, their_field)),                                             \
     SAME(sizeof(__typeof__(((ours *)0)->field)), sizeof(__typeof__(((theirs *)0)->their_field))))

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SIDE(ours, side, theirs, prefix)                                                                     \
    (FIELD(ours, side.x, theirs, prefix##XInBytes), FIELD(ours, side.y, theirs, prefix##Y),                  \
     FIELD(ours, side.memory_type, theirs, prefix##MemoryType),                                              \
     FIELD(ours, side.host, theirs, prefix##Host), FIELD(ours, side.address, theirs, prefix##Device),        \
     FIELD(ours, side.pitch, theirs, prefix##Pitch))
#define PEER_SIDE(side, prefix)                                                                              \
    (SIDE(cu_peer_copy, side, CUDA_MEMCPY3D_PEER, prefix),                                                   \
     FIELD(cu_peer_copy, side.z, CUDA_MEMCPY3D_PEER, prefix##Z),                                             \
     FIELD(cu_peer_copy, side.context, CUDA_MEMCPY3D_PEER, prefix##Context),                                 \
     FIELD(cu_peer_copy, side.height, CUDA_MEMCPY3D_PEER, prefix##Height))
// NOLINTEND(bugprone-macro-parentheses)

TEST(structs_have_the_toolkits_layouts) {
    SAME(sizeof(cu_uuid), sizeof(CUuuid));

    SAME(sizeof(cu_copy_2d), sizeof(CUDA_MEMCPY2D));
    SIDE(cu_copy_2d, from, CUDA_MEMCPY2D, src);
    SIDE(cu_copy_2d, to, CUDA_MEMCPY2D, dst);
    FIELD(cu_copy_2d, width, CUDA_MEMCPY2D, WidthInBytes);
    FIELD(cu_copy_2d, height, CUDA_MEMCPY2D, Height);

    SAME(sizeof(cu_peer_copy), sizeof(CUDA_MEMCPY3D_PEER));
    PEER_SIDE(from, src);
    PEER_SIDE(to, dst);
    FIELD(cu_peer_copy, width, CUDA_MEMCPY3D_PEER, WidthInBytes);
    FIELD(cu_peer_copy, height, CUDA_MEMCPY3D_PEER, Height);
    FIELD(cu_peer_copy, depth, CUDA_MEMCPY3D_PEER, Depth);

    SAME(sizeof(cu_external_desc), sizeof(CUDA_EXTERNAL_MEMORY_HANDLE_DESC));
    FIELD(cu_external_desc, type, CUDA_EXTERNAL_MEMORY_HANDLE_DESC, type);
    FIELD(cu_external_desc, fd, CUDA_EXTERNAL_MEMORY_HANDLE_DESC, handle.fd);
    FIELD(cu_external_desc, win32.handle, CUDA_EXTERNAL_MEMORY_HANDLE_DESC, handle.win32.handle);
    FIELD(cu_external_desc, size, CUDA_EXTERNAL_MEMORY_HANDLE_DESC, size);
    FIELD(cu_external_desc, flags, CUDA_EXTERNAL_MEMORY_HANDLE_DESC, flags);

    SAME(sizeof(cu_mapping_desc), sizeof(CUDA_EXTERNAL_MEMORY_BUFFER_DESC));
    FIELD(cu_mapping_desc, offset, CUDA_EXTERNAL_MEMORY_BUFFER_DESC, offset);
    FIELD(cu_mapping_desc, size, CUDA_EXTERNAL_MEMORY_BUFFER_DESC, size);
    FIELD(cu_mapping_desc, flags, CUDA_EXTERNAL_MEMORY_BUFFER_DESC, flags);
}

/* With their layouts checked, our structs may stand for theirs. */
#define cu_uuid CUuuid
#define cu_copy_2d CUDA_MEMCPY2D
#define cu_peer_copy CUDA_MEMCPY3D_PEER
#define cu_external_desc CUDA_EXTERNAL_MEMORY_HANDLE_DESC
#define cu_mapping_desc CUDA_EXTERNAL_MEMORY_BUFFER_DESC

static void check_function(const char *ours, const char *theirs, bool has_same_type) {
    /* The newer symbol has the same parameters, and only drivers from 12.8 on have it. */
    if (strcmp(ours, "cuEventElapsedTime") != 0)
        assert_string_equal(ours, theirs);
    if (!has_same_type)
        fail_msg("%s has other parameters in cuda.h", ours);
}

TEST(functions_have_the_toolkits_symbols_and_types) {
#define TEXT(expanded) #expanded
#define FUNCTION(name, suffix, ...)                                                                          \
    check_function(#name #suffix, TEXT(name),                                                                \
                   __builtin_types_compatible_p(__typeof__(name), cu_result(__VA_ARGS__)));
    CU_FIRST_FUNCTIONS(FUNCTION)
    CU_NEEDED_FUNCTIONS(FUNCTION)
    CU_OPTIONAL_FUNCTIONS(FUNCTION)
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_have_the_toolkits_values),
        cmocka_unit_test(public_enums_have_the_toolkits_values),
        cmocka_unit_test(structs_have_the_toolkits_layouts),
        cmocka_unit_test(functions_have_the_toolkits_symbols_and_types),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

TEST(declarations_match_the_toolkit) {
    skip_because("it needs the cuda.h of CUDA 13 or later");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(declarations_match_the_toolkit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#endif
