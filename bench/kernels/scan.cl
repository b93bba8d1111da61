// Inclusive prefix sums within each block of 256, by doubling steps.
#define GROUP 256

kernel void scan(global const int *restrict in, global int *restrict out, int n)
{
    local int sums[GROUP];
    index_t lane = get_local_id(0), i = get_global_id(0);
    sums[lane] = i < n ? in[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int offset = 1; offset < GROUP; offset *= 2) {
        int before = lane >= offset ? sums[lane - offset] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[lane] += before;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < n)
        out[i] = sums[lane];
}
