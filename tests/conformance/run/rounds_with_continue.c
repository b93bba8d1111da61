// Lanes that take different ways back to the top of a loop meet in its next round. The loop keeps its state
// in memory, but for a flag that each way sets to a constant.
// run: rounds --group 8 sums=zeros:8 counts=zeros:8 fetched=zeros:8 --print sums --print fetched
// out: 32 32 32 32 32 32 32 32
// out: 7 5 5 3 5 3 3 1
#include <heddle/kernel.h>

HD_KERNEL void rounds(int *sums, int *counts, int *fetched) {
    int t = hd_local_id().x;
    bool fetch = true;
    for (;;) {
        if (fetch)
            fetched[t]++;
        sums[t] += hd_warp_sum(1);
        if (++counts[t] == 4)
            break;
        if (2 * t >> counts[t] & 1) {
            fetch = false;
            continue;
        }
        fetched[t]++;
        fetch = true;
    }
}
