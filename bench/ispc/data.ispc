// Machine learning, graphs and hashing.
#include "tasks.isph"

KERNEL(softmax) {
    BUFFER(float, from, 0); BUFFER(float, to, 1); INT(rows, 2); INT(columns, 3);
    SHARE(rows, 1);
    for (uniform int row = first; row < end; row++) {
        uniform float *uniform x = from + row * columns, *uniform y = to + row * columns;
        float highs = x[0], sums = 0;
        foreach (i = 0 ... columns)
            highs = max(highs, x[i]);
        const uniform float most = reduce_max(highs);
        foreach (i = 0 ... columns) {
            const float power = exp(x[i] - most);
            y[i] = power;
            sums += power;
        }
        const uniform float scale = 1 / reduce_add(sums);
        foreach (i = 0 ... columns)
            y[i] *= scale;
    }
}

// A lane takes a point, which it gathers once.
KERNEL(kmeans) {
    BUFFER(float, points, 0); BUFFER(float, centres, 1); BUFFER(int, nearest, 2); INT(n, 3); INT(k, 4);
    INT(dims, 5);
    SHARE(n, programCount);
    varying float *uniform point = uniform new varying float[dims];
    foreach (i = first ... end) {
        for (uniform int d = 0; d < dims; d++)
            point[d] = points[i * dims + d];
        float least = floatbits(0x7f800000);
        int best = 0;
        for (uniform int c = 0; c < k; c++) {
            const uniform float *uniform centre = centres + c * dims;
            float distance = 0;
            for (uniform int d = 0; d < dims; d++) {
                const float difference = point[d] - centre[d];
                distance += difference * difference;
            }
            best = select(distance < least, c, best);
            least = min(distance, least);
        }
        nearest[i] = best;
    }
    delete[] point;
}

KERNEL(pagerank) {
    BUFFER(int, start, 0); BUFFER(int, source, 1); BUFFER(int, degree, 2); BUFFER(float, rank, 3);
    BUFFER(float, next, 4); FLOAT(damping, 5); INT(n, 6);
    SHARE(n, 1);
    for (uniform int vertex = first; vertex < end; vertex++) {
        float sum = 0;
        foreach (edge = start[vertex] ... start[vertex + 1]) {
            const int from = source[edge];
            sum += rank[from] / degree[from];
        }
        next[vertex] = 1 - damping + damping * reduce_add(sum);
    }
}

#define ROTATE(x, n) ((x) >> (n) | (x) << (32 - (n)))

static const uniform uint32 initial[] = {BENCH_SHA256_INITIAL};
static const uniform uint32 constants[] = {BENCH_SHA256_CONSTANTS};

// A lane takes a message. n is a multiple of the gang.
KERNEL(sha256) {
    BUFFER(uint32, blocks, 0); BUFFER(uint32, digests, 1); INT(n, 2);
    SHARE(n, programCount);
    for (uniform int i = first; i < end; i += programCount) {
        uint32 w[64];
        for (uniform int t = 0; t < 16; t++)
            w[t] = (blocks + 16 * i + t)[16 * programIndex];
        for (uniform int t = 16; t < 64; t++) {
            const uint32 x = w[t - 15], y = w[t - 2];
            w[t] = w[t - 16] + (ROTATE(x, 7) ^ ROTATE(x, 18) ^ x >> 3) + w[t - 7] +
                   (ROTATE(y, 17) ^ ROTATE(y, 19) ^ y >> 10);
        }
        uint32 a = initial[0], b = initial[1], c = initial[2], d = initial[3];
        uint32 e = initial[4], f = initial[5], g = initial[6], h = initial[7];
#pragma unroll 8
        for (uniform int t = 0; t < 64; t++) {
            const uint32 t1 =
                h + (ROTATE(e, 6) ^ ROTATE(e, 11) ^ ROTATE(e, 25)) + ((e & f) ^ (~e & g)) + constants[t] + w[t];
            const uint32 t2 = (ROTATE(a, 2) ^ ROTATE(a, 13) ^ ROTATE(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
            h = g, g = f, f = e, e = d + t1, d = c, c = b, b = a, a = t1 + t2;
        }
        const uint32 state[] = {a, b, c, d, e, f, g, h};
        for (uniform int t = 0; t < 8; t++)
            (digests + 8 * i + t)[8 * programIndex] = initial[t] + state[t];
    }
}
