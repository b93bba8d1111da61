// The building blocks of parallel programs.
#include "tasks.isph"

KERNEL(reduce) {
    BUFFER(float, values, 0); BUFFER(float, sums, 1); INT(n, 2);
    SHARE(n / BENCH_REDUCE_BLOCK, 1);
    for (uniform int block = first; block < end; block++) {
        float sum = 0;
        foreach (i = 0 ... BENCH_REDUCE_BLOCK)
            sum += values[block * BENCH_REDUCE_BLOCK + i];
        sums[block] = reduce_add(sum);
    }
}

// Scattering is no faster than counting one by one. Four tables keep equal bytes from waiting on each other.
KERNEL(histogram) {
    BUFFER(uint8, bytes, 0); BUFFER(uint32, bins, 1); INT(n, 2);
    SHARE(n, 4);
    uniform uint32 counts[4][256];
    memset(counts, 0, 4 * 256 * sizeof(uniform uint32));
    uniform int i = first;
    for (; i + 4 <= end; i += 4)
        for (uniform int j = 0; j < 4; j++)
            counts[j][(uniform int)(bytes + i)[j]]++;
    for (; i < end; i++)
        counts[0][(uniform int)bytes[i]]++;
    for (uniform int bin = 0; bin < 256; bin++)
        atomic_add_global(bins + bin, counts[0][bin] + counts[1][bin] + counts[2][bin] + counts[3][bin]);
}

static inline int add_lane_before(int sums, uniform int distance) {
    if (distance >= programCount)
        return sums;
    const int before = shuffle(sums, (programIndex - distance) & (programCount - 1));
    return programIndex >= distance ? sums + before : sums;
}

KERNEL(scan) {
    BUFFER(int, from, 0); BUFFER(int, to, 1); INT(n, 2);
    SHARE(n, BENCH_SCAN_BLOCK);
    for (uniform int block = first; block < end; block += BENCH_SCAN_BLOCK) {
        int carry = 0;
        for (uniform int i = block; i < block + BENCH_SCAN_BLOCK; i += programCount) {
            int sums = add_lane_before(add_lane_before(from[i + programIndex], 1), 2);
            sums = add_lane_before(add_lane_before(add_lane_before(sums, 4), 8), 16);
            to[i + programIndex] = carry + sums;
            carry += broadcast(sums, programCount - 1);
        }
    }
}

// One step of the network between lanes. `place` is each key's index in its block.
static inline uint32 compare_lanes(uint32 own, int place, uniform int size, uniform int stride) {
    if (stride >= programCount || stride >= size)
        return own;
    const uint32 other = shuffle((int)own, programIndex ^ stride);
    const uint32 low = min(own, other), high = max(own, other);
    return ((place & size) == 0) == ((programIndex & stride) == 0) ? low : high;
}

KERNEL(bitonic) {
    BUFFER(uint32, from, 0); BUFFER(uint32, to, 1); INT(n, 2);
    SHARE(n, BENCH_SORT_BLOCK);
    const uniform int count = BENCH_SORT_BLOCK / programCount;
    for (uniform int block = first; block < end; block += BENCH_SORT_BLOCK) {
        uint32 keys[BENCH_SORT_BLOCK / TARGET_WIDTH];
        for (uniform int i = 0; i < count; i++)
            keys[i] = from[block + i * programCount + programIndex];
        for (uniform int size = 2; size <= BENCH_SORT_BLOCK; size *= 2) {
            for (uniform int apart = size / 2 / programCount; apart > 0; apart /= 2) {
                for (uniform int pair = 0; pair < count / 2; pair++) {
                    const uniform int i = 2 * pair - (pair & (apart - 1));
                    const uniform int turned = (i * programCount & size) == 0 ? 0 : apart;
                    const uint32 a = keys[i], b = keys[i + apart];
                    keys[i + turned] = min(a, b);
                    keys[i + apart - turned] = max(a, b);
                }
            }
            for (uniform int i = 0; i < count; i++) {
                const int place = i * programCount + programIndex;
                uint32 own = compare_lanes(keys[i], place, size, 16);
                own = compare_lanes(own, place, size, 8);
                own = compare_lanes(own, place, size, 4);
                own = compare_lanes(own, place, size, 2);
                keys[i] = compare_lanes(own, place, size, 1);
            }
        }
        for (uniform int i = 0; i < count; i++)
            to[block + i * programCount + programIndex] = keys[i];
    }
}

// Every lane takes the same number of steps, so the loop does not diverge.
KERNEL(search) {
    BUFFER(int, keys, 0); BUFFER(int, queries, 1); BUFFER(int, places, 2); INT(key_count, 3); INT(n, 4);
    SHARE(n, programCount);
    foreach (i = first ... end) {
        const int query = queries[i];
        int low = 0;
        for (uniform int count = key_count; count > 1; count -= count / 2)
            low += select(keys[low + count / 2 - 1] < query, count / 2, (uniform int)0);
        places[i] = low + (int)(keys[low] < query);
    }
}

KERNEL(empty) {}
