// A loop whose body starts by declaring a variable, and which holds a barrier.
// run: accumulate out=zeros:2 --group 2 --verify --print out
// out: 3 3
#include <heddle/kernel.h>

HD_KERNEL void accumulate(int *out) {
    int round = 0;
    do {
        int step;
        step = round;
        out[hd_global_id().x] += step;
        hd_barrier();
    } while (++round < 3);
}
