// Scans and reductions with an operator that does not commute, against a loop in each thread. Each group has
// its own pattern of threads that return, and more do so between the rounds. The operator checks that it gets
// only values that threads gave, in their order. Counted are the wrong results, and the rounds run. An
// exclusive scan with a total has every stage, so the cases that compile slowly leave out the other kinds.
// run: group_scans --range 49,3,5 --group 7,3,5 -D RETURNS counts=zeros:2 --print counts
// out: 0 766
// run: group_scans --range 32,4 --group 32,4 counts=zeros:2 --print counts
// out: 0 256
// slow: it takes a second to compile
// run: group_scans --range 10,9 --group 5,9 -D EVERY_KIND counts=zeros:2 --print counts
// out: 0 180
// slow: it takes a second to compile
// run: warp_scans --range 77,7 --group 11,7 -D RETURNS counts=zeros:2 --print counts
// out: 0 387
// slow: it takes a second to compile
// run: warp_scans --range 40 --group 40 -D EVERY_KIND counts=zeros:2 --print counts
// out: 0 40
// slow: it takes a second to compile
#include <heddle/kernel.h>

#ifndef RETURNS
#define RETURNS 0
#endif
#ifndef EVERY_KIND
#define EVERY_KIND 0
#endif

/* The map x -> scale * x + shift, made of those of the threads from `first` to `last`. */
typedef struct {
    uint32_t scale, shift;
    int16_t first, last;
} map;

static map then(map a, map b) {
    return (map){a.scale * b.scale, a.shift * b.scale + b.shift, a.first, b.last};
}

#define THEN(a, b) (errors += !((a).last < (b).first && (a).scale & (b).scale & 1), then(a, b))

static map map_of(int t, int round) {
    return (map){2 * (t + round) + 3, t * t + round, (int16_t)t, (int16_t)t};
}

static bool differs(map a, map b) {
    return a.scale != b.scale || a.shift != b.shift || a.first != b.first || a.last != b.last;
}

static int own_thread(void) {
    return (hd_local_id().z * hd_local_size().y + hd_local_id().y) * hd_local_size().x + hd_local_id().x;
}

static int thread_count(void) {
    return hd_local_size().x * hd_local_size().y * hd_local_size().z;
}

static bool is_present(int t, int round) {
    if (!RETURNS)
        return true;
    int pattern = hd_group_id().x, last = thread_count() - 1;
    if (round > 0 && pattern % 2 == 1 && t % 7 == 5)
        return false;
    return pattern == 1   ? t < last * 2 / 3
           : pattern == 2 ? t > last / 3
           : pattern == 3 ? (t * 0x9e3779b9U >> 30) != 0
           : pattern == 4 ? t / 32 % 2 == 0
           : pattern == 5 ? t == last
           : pattern == 6 ? t % 32 == 0 || t % 32 == 31
                          : true;
}

typedef struct {
    map before, through, all;
} answers;

static const map start = {5, 7, -1, -1};

static answers answers_for(int from, int end, int round) {
    answers right = {.before = start};
    bool is_first = true;
    for (int t = from; t < end; t++) {
        if (!is_present(t, round))
            continue;
        right.all = is_first ? map_of(t, round) : then(right.all, map_of(t, round));
        is_first = false;
        if (t < own_thread())
            right.before = then(start, right.all);
        if (t == own_thread())
            right.through = right.all;
    }
    return right;
}

HD_KERNEL void group_scans(int *counts) {
#pragma nounroll
    for (int round = 0; round < 2; round++) {
        if (!is_present(own_thread(), round))
            return;
        int errors = 0;
        map own = map_of(own_thread(), round), total;
        map before = hd_group_exclusive_scan(own, THEN, start, &total);
        answers right = answers_for(0, thread_count(), round);
        errors += differs(before, right.before) + differs(total, right.all);
        if (EVERY_KIND) {
            map through = hd_group_inclusive_scan(own, THEN), all = hd_group_reduce(own, THEN);
            errors += differs(through, right.through) + differs(all, right.all);
        }
        hd_atomic_add(&counts[0], errors);
        hd_atomic_add(&counts[1], 1);
    }
}

/* Odd warps go round once more than the others. */
HD_KERNEL void warp_scans(int *counts) {
    int from = own_thread() - hd_lane_id(), end = from + hd_warp_size();
    for (int round = 0; round < 1 + (RETURNS && hd_warp_id() % 2); round++) {
        if (!is_present(own_thread(), round))
            return;
        int errors = 0;
        map own = map_of(own_thread(), round), total;
        map before = hd_warp_exclusive_scan(own, THEN, start, &total);
        answers right = answers_for(from, end < thread_count() ? end : thread_count(), round);
        errors += differs(before, right.before) + differs(total, right.all);
        if (EVERY_KIND) {
            map through = hd_warp_inclusive_scan(own, THEN), all = hd_warp_reduce(own, THEN);
            errors += differs(through, right.through) + differs(all, right.all);
        }
        hd_atomic_add(&counts[0], errors);
        hd_atomic_add(&counts[1], 1);
    }
}
