// A dot product: a grid-stride loop, a tree in each group, and one atomic addition for the group.
#define GROUP 256

// OpenCL 1.2 has no atomic addition of floats.
static void add_float(global float *cell, float value)
{
    volatile global int *bits = (volatile global int *)cell;
    int seen = *bits, expected;
    do {
        expected = seen;
        seen = atomic_cmpxchg(bits, expected, as_int(as_float(expected) + value));
    } while (seen != expected);
}

kernel void dotprod(global const float *restrict x, global const float *restrict y,
                    global float *restrict total, int n)
{
    local float partial[GROUP];
    index_t lane = get_local_id(0), step = get_global_size(0);
    float sum = 0;
    for (index_t i = get_global_id(0); i < n; i += step)
        sum += x[i] * y[i];
    partial[lane] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = GROUP / 2; stride > 0; stride /= 2) {
        if (lane < stride)
            partial[lane] += partial[lane + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lane == 0)
        add_float(total, partial[0]);
}
