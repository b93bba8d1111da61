#include "driver/dispatch.h"

#include <string.h>

enum { WARP_THREADS = 32, FEWEST_USUAL_THREADS = 64 };

/* A warp runs along x, where its accesses coalesce, and further warps take the next rows. */
hd_dim hd_choose_group(const hd_device_info *device, int64_t threads, hd_dim range) {
    /* A small range is spread over all compute units. */
    while (threads % (2 * (int64_t)FEWEST_USUAL_THREADS) == 0 &&
           hd_volume(range) < threads * device->compute_units)
        threads /= 2;
    if (range.y == 1 && range.z == 1)
        return (hd_dim){hd_smaller(threads, range.x), 1, 1};
    hd_dim group = {.x = hd_smaller(hd_smaller(WARP_THREADS, threads), range.x)};
    group.y = hd_smaller(threads / group.x, range.y);
    group.z = hd_smaller(hd_smaller(threads / (group.x * group.y), range.z), device->max_group_size.z);
    group.x = hd_smaller(group.x * (threads / hd_volume(group)), range.x);
    return group;
}

hd_dim hd_shrink_group(hd_dim group, hd_dim range, int64_t most_threads) {
    group =
        (hd_dim){hd_smaller(group.x, range.x), hd_smaller(group.y, range.y), hd_smaller(group.z, range.z)};
    while (hd_volume(group) > most_threads && hd_volume(group) > 1) {
        int64_t *outermost = group.y > 1 ? &group.y : &group.x;
        outermost = group.z > 1 ? &group.z : outermost;
        *outermost /= 2;
    }
    return group;
}

static int64_t divide_up(int64_t count, int64_t size) {
    return count <= size ? 1 : (count - 1) / size + 1;
}

hd_dim hd_count_groups(hd_dim range, hd_dim group) {
    return (hd_dim){divide_up(range.x, group.x), divide_up(range.y, group.y), divide_up(range.z, group.z)};
}

/* Moves to the next part along one axis, or back to the first. */
static bool step(int64_t *first, int64_t whole, int64_t most) {
    *first = whole - *first > most ? *first + most : 0;
    return *first != 0;
}

bool hd_next_part(hd_dim *first, hd_dim whole, hd_dim most) {
    return step(&first->x, whole.x, most.x) || step(&first->y, whole.y, most.y) ||
           step(&first->z, whole.z, most.z);
}

void hd_bind_arguments(uint8_t *block, const hd_dispatch *launch) {
    if (launch->arguments.size > 0)
        memcpy(block, launch->arguments.data, launch->arguments.size);
    for (uint32_t i = 0; i < launch->binding_count; i++) {
        uint64_t address = 0;
        memcpy(&address, block + launch->bindings[i].at, sizeof address);
        address += launch->bindings[i].memory->device_address;
        memcpy(block + launch->bindings[i].at, &address, sizeof address);
    }
}
