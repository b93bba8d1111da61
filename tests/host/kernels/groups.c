#include <heddle/kernel.h>

HD_KERNEL void reverse(int *values) {
    HD_SHARED int kept[1024];
    const int64_t i = hd_global_id().x, local = hd_local_id().x;
    kept[local] = values[i];
    hd_barrier();
    values[i] = kept[hd_local_size().x - 1 - local];
}

HD_KERNEL HD_GROUP_SIZE(2, 2) void number_groups(hd_view_i32 out) {
    const hd_dim at = hd_global_id();
    HD_AT(out, at.x, at.y) = (int)(hd_group_id().y * hd_group_count().x + hd_group_id().x);
}

/* Writes the last word of dynamic shared memory, and reads it back. */
HD_KERNEL void use_dynamic(int *out) {
    int *last = (int *)hd_shared_dynamic() + hd_shared_dynamic_size() / sizeof(int) - 1;
    if (hd_local_id().x == 0)
        *last = (int)hd_shared_dynamic_size();
    hd_barrier();
    out[hd_global_id().x] = *last;
}

/* Counts the threads at the corners of the range. */
HD_KERNEL void count_corners(int *count) {
    const hd_dim at = hd_global_id(), size = hd_global_size();
    if ((at.x == 0 || at.x == size.x - 1) && (at.y == 0 || at.y == size.y - 1))
        hd_atomic_add(count, 1);
}
