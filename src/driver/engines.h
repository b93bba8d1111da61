/* How a device with memory of its own carries out the plan of a copy or a fill: by its copy engines, or by a
 * kernel that moves one word in each thread. */
#ifndef HD_DRIVER_ENGINES_H
#define HD_DRIVER_ENGINES_H

#include "driver/copy.h"

static inline bool hd_is_one_run(const hd_copy_axis *axes) {
    return axes[1].size == 1;
}

/* Whether the plan is one run, or planes of ascending rows that are worth a call each. */
bool hd_suits_engines(const hd_copy_axis *axes, uint64_t max_pitch_bytes);

/* For a fill that is planned as a copy, so that its element keeps axis 0 to itself: the size of the widest
 * word, up to `widest`, that all its bytes repeat and that `to` allows. Zero if there is none. */
size_t hd_repeated_word(const hd_copy_plan *plan, uint64_t to, size_t widest);

/* Word i's place is i written in the mixed radix of the axes' sizes. Kernels read this layout. */
typedef struct hd_word_walk {
    uint64_t to, from;
    int64_t words;
    uint32_t word_bytes;
    uint32_t is_fill; /* the driver's to set */
    struct {
        int64_t size, to_stride, from_stride;
    } axes[HD_COPY_AXES]; /* those of size 1 are dropped, and zeros follow the last */
} hd_word_walk;

/* Cuts runs of `run_bytes` into the widest words, up to 8 bytes, that every address allows. */
hd_word_walk hd_plan_words(const hd_copy_axis *axes, int64_t run_bytes, uint64_t to, uint64_t from);

#endif
