#include <heddle/kernel.h>

#include "sim.h"

HD_KERNEL void perform(const script *steps, int count, uint8_t *buffer, bool in_shared) {
    HD_SHARED _Alignas(8) uint8_t shared[SCRIPT_BYTES];
    if (hd_local_id().x == 0)
        __builtin_memset(shared, 0, sizeof shared);
    hd_barrier();
    for (const script *step = steps; step < steps + count; step++) {
        uint8_t *at = (in_shared ? shared : buffer) + step->offset;
        uint64_t value = 0x0101010101010101U * step->value;
        if (step->kind == GROUP_BARRIER)
            hd_barrier();
        if (step->kind == WARP_BARRIER && hd_global_id().x / hd_warp_size() == step->thread / hd_warp_size())
            hd_warp_barrier();
        if (hd_global_id().x != step->thread)
            continue;
        if (step->kind == LOAD)
            __builtin_memcpy(&value, at, step->bytes);
        if (step->kind == STORE)
            __builtin_memcpy(at, &value, step->bytes);
        if (step->kind == ATOMIC_LOAD)
            hd_atomic_load((int *)at);
        if (step->kind == ATOMIC_ADD)
            hd_atomic_add((int *)at, 1);
    }
}

HD_KERNEL void take_tickets(int *tickets, int *next) {
    tickets[hd_group_id().x * hd_local_size().x + hd_local_id().x] = hd_atomic_add(next, 1);
}

HD_KERNEL void copy(int *to, const int *from, int shift) {
    int64_t i = hd_global_id().x;
    to[i + shift] = from[i];
}

HD_KERNEL void copy_view(hd_view_i32 to, hd_view_const_i32 from) {
    hd_dim at = hd_global_id();
    HD_AT(to, at.x, at.y) = HD_AT(from, at.x, at.y);
}

HD_KERNEL void through_ref(layers given, int at) {
    given.layer[1].weights.data[at] = 1;
}

HD_KERNEL void count_and_stay(int *arrived, int awaited) {
    hd_atomic_add(arrived, 1);
    while (hd_atomic_load(arrived) < awaited) {
    }
}
