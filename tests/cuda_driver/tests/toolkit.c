// Compiles only if the test driver's constants and layouts are those of the toolkit's cuda.h.
#include "api/types.h"

#ifdef WITH_TOOLKIT
#include <cuda.h>

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #theirs);
#define SAME_ERROR(name, number, text) SAME(number, CUDA_ERROR_##name)
#define SAME_ATTRIBUTE(name, number, value) SAME(number, CU_DEVICE_ATTRIBUTE_##name)
#define SAME_CONSTANT(name, number) SAME(number, CU_##name)
ERRORS(SAME_ERROR)
DEVICE_ATTRIBUTES(SAME_ATTRIBUTE)
CONSTANTS(SAME_CONSTANT)

// clang-format off
#define SAME_FIELD(ours, field, theirs, their_field) \
    SAME(offsetof(ours, field), offsetof(theirs, their_field)) \
    SAME(sizeof(((ours *)0)->field), sizeof(((theirs *)0)->their_field))
#define SAME_SIDE(ours, side, theirs, prefix) \
    SAME_FIELD(ours, side.x, theirs, prefix##XInBytes) \
    SAME_FIELD(ours, side.y, theirs, prefix##Y) \
    SAME_FIELD(ours, side.memory_type, theirs, prefix##MemoryType) \
    SAME_FIELD(ours, side.host, theirs, prefix##Host) \
    SAME_FIELD(ours, side.device, theirs, prefix##Device) \
    SAME_FIELD(ours, side.pitch, theirs, prefix##Pitch)
#define SAME_COPY(ours, theirs) \
    SAME(sizeof(ours), sizeof(theirs)) \
    SAME_SIDE(ours, from, theirs, src) \
    SAME_SIDE(ours, to, theirs, dst) \
    SAME_FIELD(ours, width, theirs, WidthInBytes) \
    SAME_FIELD(ours, height, theirs, Height)
#define SAME_BOX(theirs) \
    SAME_COPY(cu_copy_3d, theirs) \
    SAME_FIELD(cu_copy_3d, from.z, theirs, srcZ) \
    SAME_FIELD(cu_copy_3d, to.z, theirs, dstZ) \
    SAME_FIELD(cu_copy_3d, from.height, theirs, srcHeight) \
    SAME_FIELD(cu_copy_3d, to.height, theirs, dstHeight) \
    SAME_FIELD(cu_copy_3d, depth, theirs, Depth)
#define SAME_DESC(ours, theirs) \
    SAME(sizeof(ours), sizeof(theirs)) \
    SAME_FIELD(ours, size, theirs, size) \
    SAME_FIELD(ours, flags, theirs, flags)

SAME_COPY(cu_copy_2d, CUDA_MEMCPY2D)
SAME_BOX(CUDA_MEMCPY3D)
SAME_BOX(CUDA_MEMCPY3D_PEER)
SAME_FIELD(cu_copy_3d, from.context, CUDA_MEMCPY3D_PEER, srcContext)
SAME_FIELD(cu_copy_3d, to.context, CUDA_MEMCPY3D_PEER, dstContext)
SAME_DESC(cu_external_memory_desc, CUDA_EXTERNAL_MEMORY_HANDLE_DESC)
SAME_FIELD(cu_external_memory_desc, handle.fd, CUDA_EXTERNAL_MEMORY_HANDLE_DESC, handle.fd)
SAME_DESC(cu_external_buffer_desc, CUDA_EXTERNAL_MEMORY_BUFFER_DESC)
// clang-format on
#endif
