#include "driver/engines.h"

#include <string.h>

/* The engines take one call for each plane, and are slow on short rows. A few of either do no harm. */
enum { FEW_PLANES = 16, LARGE_PLANE_BYTES = 64 << 10, FEW_ROWS = 1024, LONG_ROW_BYTES = 64 };
enum { LARGEST_WORD = 8 };

bool hd_suits_engines(const hd_copy_axis *axes, uint64_t max_pitch_bytes) {
    if (hd_is_one_run(axes))
        return true;
    const int64_t width = axes[0].size, rows = axes[1].size, most = (int64_t)max_pitch_bytes;
    return axes[1].to_stride >= width && axes[1].to_stride <= most && axes[1].from_stride >= width &&
           axes[1].from_stride <= most && (width >= LONG_ROW_BYTES || rows <= FEW_ROWS) &&
           (axes[2].size * axes[3].size <= FEW_PLANES || width * rows >= LARGE_PLANE_BYTES);
}

size_t hd_repeated_word(const hd_copy_plan *plan, uint64_t to, size_t widest) {
    const hd_copy_axis *axes = plan->axes;
    const size_t bytes = (size_t)axes[0].size;
    if (!hd_is_one_run(axes) && (axes[1].to_stride != axes[0].size || axes[2].size != 1))
        return 0;
    for (size_t word = widest; word > 0; word /= 2)
        if ((bytes | to) % word == 0 && memcmp(plan->from, plan->from + word, bytes - word) == 0)
            return word;
    return 0;
}

hd_word_walk hd_plan_words(const hd_copy_axis *axes, int64_t run_bytes, uint64_t to, uint64_t from) {
    uint64_t bits = to | from | (uint64_t)run_bytes | LARGEST_WORD;
    for (int i = 1; i < HD_COPY_AXES; i++)
        bits |= (uint64_t)(axes[i].to_stride | axes[i].from_stride);
    const uint32_t word = (uint32_t)1 << __builtin_ctzll(bits);
    hd_word_walk walk = {.to = to, .from = from, .words = 1, .word_bytes = word, .axes[0].size = 1};
    const hd_copy_axis run = {.size = run_bytes / word, .to_stride = word, .from_stride = word};
    for (int i = 0, kept = 0; i < HD_COPY_AXES; i++) {
        const hd_copy_axis *axis = i == 0 ? &run : &axes[i];
        if (axis->size == 1)
            continue;
        walk.axes[kept].size = axis->size;
        walk.axes[kept].to_stride = axis->to_stride;
        walk.axes[kept++].from_stride = axis->from_stride;
        walk.words *= axis->size;
    }
    return walk;
}
