// A write to a function's static variable is refused, and so is a mutable global behind a constant pointer.
// run: count out=zeros:4
// exit: 1
// err: static_counter.c:16
// err: 'calls'
// err: next_ticket
// run: peek out=zeros:2
// exit: 1
// err: static_counter.c:27
// err: 'level'
#include <heddle/kernel.h>

static int next_ticket(void) {
    static int calls;

    return calls = 1;
}

HD_KERNEL void count(int *out) {
    out[hd_global_id().x] = next_ticket();
}

static int level;
static int *const places[] = {&level, &level};

HD_KERNEL void peek(int *out) {
    out[hd_global_id().x] = *places[hd_global_id().x];
}
