#include "runtime/grid.h"

#include "base/error.h"
#include "format/arch.h"
#include "runtime/abi.h"
#include "runtime/type.h"

#include <inttypes.h>

/* What hd_grid_groups leaves for the launch to refuse. */
static const int64_t OVERFLOWED = INT64_MIN;

hd_grid hd_grid_make(hd_dim range, hd_dim group, uint64_t shared_bytes) {
    return (hd_grid){.range = range, .group = group, .shared_bytes = shared_bytes};
}

static hd_dim empty_if_any_zero(hd_dim dim) {
    return hd_dim_has_zero(dim) && !hd_dim_has_negative(dim) ? (hd_dim){0} : dim;
}

hd_grid hd_grid_range(hd_dim range) {
    return (hd_grid){.range = empty_if_any_zero(range)};
}

static int64_t threads_along(int64_t count, int64_t size) {
    int64_t threads = 0;
    if (count < 0)
        return count;
    return __builtin_mul_overflow(count, size, &threads) ? OVERFLOWED : threads;
}

hd_grid hd_grid_groups(hd_dim count, hd_dim size) {
    const hd_dim range = {threads_along(count.x, size.x), threads_along(count.y, size.y),
                          threads_along(count.z, size.z)};
    return (hd_grid){.range = empty_if_any_zero(range), .group = empty_if_any_zero(size)};
}

static hd_status check_range(hd_dim range) {
    int64_t threads = 0;
    if (range.x == OVERFLOWED || range.y == OVERFLOWED || range.z == OVERFLOWED)
        return HD_FAIL(HD_ERR_ARGUMENT, "the range overflows: an extent does not fit 63 bits");
    if (hd_dim_has_negative(range))
        return HD_FAIL(HD_ERR_ARGUMENT, "the range %s has a negative extent", hd_dim_text(range).text);
    if (range.x != 0 && hd_dim_has_zero(range))
        return HD_FAIL(
            HD_ERR_ARGUMENT,
            "the range %s has a zero extent; an unused axis is 1, as HD_DIM makes it, and only x may "
            "make a range empty",
            hd_dim_text(range).text);
    if (!hd_dim_product(range, 1, &threads))
        return HD_FAIL(HD_ERR_ARGUMENT, "the range %s overflows: its threads do not fit 63 bits",
                       hd_dim_text(range).text);
    return HD_OK;
}

hd_status hd_resolve_group(const hd_signature *signature, const hd_device_info *limits, hd_dim *group) {
    const hd_dim declared = hd_declared_group(signature), most = limits->max_group_size;
    if (hd_dim_is_zero(*group))
        *group = declared;
    if (hd_dim_is_zero(*group))
        return HD_OK;
    if (hd_dim_has_negative(*group) || hd_dim_has_zero(*group))
        return HD_FAIL(HD_ERR_ARGUMENT, "the group size %s has an extent below 1", hd_dim_text(*group).text);
    if (!hd_dim_is_zero(declared) && !hd_dims_equal(*group, declared))
        return HD_FAIL(HD_ERR_ARGUMENT, "the group size %s is not the %s that HD_GROUP_SIZE declares",
                       hd_dim_text(*group).text, hd_dim_text(declared).text);
    int64_t threads = 0;
    if (!hd_dim_product(*group, 1, &threads) || threads > limits->max_group_threads)
        return HD_FAIL(HD_ERR_ARGUMENT, "the group size %s is past the limit of %" PRIu32 " threads",
                       hd_dim_text(*group).text, limits->max_group_threads);
    if (signature->most_group_threads > 0 && threads > signature->most_group_threads)
        return HD_FAIL(HD_ERR_ARGUMENT,
                       "the group size %s is past the %" PRIu32 " threads that __launch_bounds__ allows",
                       hd_dim_text(*group).text, signature->most_group_threads);
    if (group->x > most.x || group->y > most.y || group->z > most.z)
        return HD_FAIL(HD_ERR_ARGUMENT, "the group size %s is past the limit of %s", hd_dim_text(*group).text,
                       hd_dim_text(most).text);
    return HD_OK;
}

hd_status hd_check_shared_bytes(const hd_signature *signature, const hd_device_info *limits,
                                uint64_t dynamic_bytes) {
    const uint64_t limit = limits->max_shared_bytes;
    if (signature->shared_bytes > limit)
        return HD_FAIL(HD_ERR_UNSUPPORTED,
                       "its %" PRIu64 " bytes of shared memory are past the limit of %" PRIu64 " on %s",
                       signature->shared_bytes, limit, limits->selector);
    if (dynamic_bytes > limit - signature->shared_bytes)
        return HD_FAIL(HD_ERR_ARGUMENT,
                       "%" PRIu64 " bytes of dynamic shared memory and its own %" PRIu64
                       " are past the limit of %" PRIu64 " on %s",
                       dynamic_bytes, signature->shared_bytes, limit, limits->selector);
    return HD_OK;
}

static bool divides(hd_dim group, hd_dim range) {
    return range.x % group.x == 0 && range.y % group.y == 0 && range.z % group.z == 0;
}

hd_status hd_resolve_grid(const hd_signature *signature, const hd_device_info *limits, hd_grid *grid) {
    HD_TRY(hd_require_zero(grid->reserved, "grid"));
    HD_TRY(hd_resolve_group(signature, limits, &grid->group));
    HD_TRY(check_range(grid->range));
    HD_TRY(hd_check_shared_bytes(signature, limits, grid->shared_bytes));
    const hd_dim range = grid->range, group = grid->group;
    if (range.x == 0 || (!signature->group_reason && signature->declared_group[0] == 0))
        return HD_OK;
    if (hd_dim_is_zero(group))
        return HD_FAIL(HD_ERR_ARGUMENT,
                       "it needs a group size, because of %s; give one with the range, or declare one with "
                       "HD_GROUP_SIZE",
                       signature->group_reason);
    if (!divides(group, range))
        return HD_FAIL(HD_ERR_ARGUMENT, "the group size %s does not divide the range %s",
                       hd_dim_text(group).text, hd_dim_text(range).text);
    return HD_OK;
}

void hd_note_group(const hd_signature *signature, bool is_gpu, hd_dim group, hd_facts *facts) {
    if (signature->group_reason || is_gpu)
        for (int axis = 0; axis < 3; axis++)
            facts->group[axis] = (uint32_t)hd_dim_at(group, axis);
}

void hd_note_grid(const hd_signature *signature, const hd_device_info *device, const hd_grid *grid,
                  hd_facts *facts) {
    const hd_dim range = grid->range, most = device->max_group_count;
    if ((range.x | range.y | range.z) <= INT32_MAX)
        facts->flags |= HD_FACT_SMALL_RANGE;
    if (!hd_arch_runs_grids(device->arch)) {
        hd_note_group(signature, false, grid->group, facts);
        return;
    }
    /* A group that is only a hint may shrink to one thread. */
    hd_dim group = grid->group;
    if (group.x != 0 && divides(group, range))
        hd_note_group(signature, true, group, facts);
    else
        group = (hd_dim){1, 1, 1};
    if (range.y == 1 && range.z == 1)
        facts->flags |= HD_FACT_ONE_ROW;
    if (range.x <= most.x * group.x && range.y <= most.y * group.y && range.z <= most.z * group.z)
        facts->flags |= HD_FACT_ONE_GRID;
}
