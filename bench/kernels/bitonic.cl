// Each group sorts 512 keys with a bitonic network.
#define GROUP 256

kernel void bitonic(global const uint *restrict in, global uint *restrict out, int n)
{
    local uint keys[2 * GROUP];
    index_t lane = get_local_id(0), i = get_group_id(0) * 2 * GROUP + lane;
    keys[lane] = i < n ? in[i] : 0xffffffffu;
    keys[lane + GROUP] = i + GROUP < n ? in[i + GROUP] : 0xffffffffu;
    for (int size = 2; size <= 2 * GROUP; size *= 2) {
        bool rising = (lane & (size / 2)) == 0;
        for (int stride = size / 2; stride > 0; stride /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            index_t at = 2 * lane - (lane & (stride - 1));
            uint a = keys[at], b = keys[at + stride];
            if ((a > b) == rising) {
                keys[at] = b;
                keys[at + stride] = a;
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < n)
        out[i] = keys[lane];
    if (i + GROUP < n)
        out[i + GROUP] = keys[lane + GROUP];
}
