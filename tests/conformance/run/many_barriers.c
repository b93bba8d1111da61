// A long run of barriers that arguments switch on and off keeps each thread's values.
// run: relay --group 20 out=zeros:20 chosen=2863311530 --print out
// out: 16 17 18 19 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15
#include <heddle/kernel.h>

#define PASS(bit)                                                                                            \
    if (chosen >> (bit) & 1) {                                                                               \
        ring[t] = value;                                                                                     \
        hd_barrier();                                                                                        \
        value = ring[(t + 1) % 20];                                                                          \
        hd_barrier();                                                                                        \
    }
#define FOUR(bit) PASS(bit) PASS((bit) + 1) PASS((bit) + 2) PASS((bit) + 3)

HD_KERNEL void relay(int *out, unsigned chosen) {
    HD_SHARED int ring[20];
    int t = hd_local_id().x, value = t;
    FOUR(0) FOUR(4) FOUR(8) FOUR(12) FOUR(16) FOUR(20) FOUR(24) FOUR(28) out[t] = value;
}
