// Each group sorts 512 keys with a bitonic network.
#include <heddle/kernel.h>

#ifndef index_t
#define index_t int
#endif

#define GROUP 256

HD_KERNEL void bitonic(const uint32_t *restrict in, uint32_t *restrict out, int n) {
    HD_SHARED uint32_t keys[2 * GROUP];
    index_t lane = hd_local_id().x, i = hd_group_id().x * 2 * GROUP + lane;
    keys[lane] = i < n ? in[i] : 0xffffffffu;
    keys[lane + GROUP] = i + GROUP < n ? in[i + GROUP] : 0xffffffffu;
    for (int size = 2; size <= 2 * GROUP; size *= 2) {
        bool rising = (lane & (size / 2)) == 0;
        for (int stride = size / 2; stride > 0; stride /= 2) {
            hd_barrier();
            index_t at = 2 * lane - (lane & (stride - 1));
            uint32_t a = keys[at], b = keys[at + stride];
            if ((a > b) == rising) {
                keys[at] = b;
                keys[at + stride] = a;
            }
        }
    }
    hd_barrier();
    if (i < n)
        out[i] = keys[lane];
    if (i + GROUP < n)
        out[i + GROUP] = keys[lane + GROUP];
}
