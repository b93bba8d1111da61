// Shuffles and broadcasts move any type whole. Warps run across the rows of a group, x fastest. Reductions
// keep their operand's signedness, and minima and maxima ignore NaN.
// run: records --range 5,9 --group 5,9 wrong=zeros:1 ran=zeros:1 --print wrong --print ran
// out: 0
// out: 45
// run: records --range 64,2 --group 32,2 wrong=zeros:1 ran=zeros:1 --print wrong --print ran
// out: 0
// out: 128
// run: extremes --range 40 --group 40 whole=zeros:3 real=zeros:3 --print whole --print real
// out: 0 4294967295 3350074490880
// out: 1 39 31
#include <heddle/kernel.h>
#include <math.h>

typedef struct {
    double weight;
    int16_t parts[3];
    char tag;
} record;

static record record_of(int t) {
    return (record){t + 0.25, {(int16_t)t, (int16_t)-t, (int16_t)(3 * t)}, (char)(t % 100)};
}

static bool differs(record a, record b) {
    return a.weight != b.weight || a.parts[0] != b.parts[0] || a.parts[1] != b.parts[1] ||
           a.parts[2] != b.parts[2] || a.tag != b.tag;
}

HD_KERNEL void records(int *wrong, int *ran) {
    int t = hd_local_id().y * hd_local_size().x + hd_local_id().x, lane = hd_lane_id();
    record own = record_of(t);
    int errors = lane != t % 32;
    errors += differs(hd_shuffle_up(own, 2), record_of(lane >= 2 ? t - 2 : t));
    errors += differs(hd_shuffle(own, lane / 3), record_of(t - lane + lane / 3));
    struct {
        unsigned low : 5;
    } bits = {(unsigned)lane};
    errors += hd_shuffle(bits.low, 3) != 3;
    errors += hd_shuffle((uint8_t)(200 + lane), 1) != 201;
    errors += hd_shuffle_up((int64_t)t << 40, 1) != (int64_t)(lane > 0 ? t - 1 : t) << 40;
    errors += differs(hd_group_broadcast(own, 37), record_of(37));
    hd_atomic_add(wrong, errors);
    hd_atomic_add(ran, 1);
}

HD_KERNEL void extremes(uint64_t *whole, double *real) {
    int t = hd_local_id().x;
    uint64_t results[] = {hd_group_min((unsigned)(t - 1)), hd_group_max((unsigned)(t - 1)),
                          hd_group_sum((uint64_t)t << 32)};
    double reals[] = {hd_group_min(t % 2 ? (float)t : NAN), hd_group_max(t % 2 ? (double)t : NAN),
                      hd_warp_max(t % 2 ? (float)t : NAN)};
    if (t < 3) {
        whole[t] = results[t];
        real[t] = reals[t];
    }
}
