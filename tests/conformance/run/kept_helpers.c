// With conservative inlining, these helpers stay functions on cuda. They mean what they do when inlined.
// run: waves out=zeros:4 --inline conservative --print out
// out: 1 2 3 4
// run: records out=zeros:4 in=iota:4 --inline conservative --print out
// out: 10 31 52 73
// run: elect winners=zeros:1 counter=zeros:1 --range 64 --group 64 --inline conservative --print winners
// out: 64
// run: write_through out=zeros:2 in=iota:2 --inline conservative --print out
// out: 5 7
// run: dead_code out=zeros:2 --inline conservative --print out
// out: 3 3
// run: checked out=iota:2 --inline conservative
// exit: 1
// err: assertion failed: value < 1
#include <assert.h>
#include <heddle/kernel.h>
#include <math.h>

#define KEPT __attribute__((noinline))

static KEPT float squares(float x) {
    return hd_target() == HD_TARGET_CUDA ? sinf(x) * sinf(x) + cosf(x) * cosf(x) : 1;
}

static KEPT int rounded(float x) {
    return (int)roundf(squares(x) * expf(logf(x)));
}

HD_KERNEL void waves(int *out) {
    out[hd_global_id().x] = rounded((float)hd_global_id().x + 1);
}

typedef struct pair {
    int first, second;
} pair;

static const int tens[] = {10, 20, 30, 40};

static KEPT pair look_up(hd_view_const_i32 in, int64_t at, int *copy) {
    *copy = HD_AT(in, at);
    return (pair){tens[at], 10 * *copy};
}

HD_KERNEL void records(int *out, hd_view_const_i32 in) {
    int copy = 0;
    const pair found = look_up(in, hd_global_id().x, &copy);
    out[hd_global_id().x] = found.first + found.second + copy;
}

static KEPT int take_ticket(int *counter) {
    return __atomic_fetch_add(counter, 1, __ATOMIC_SEQ_CST);
}

static KEPT int *tally(void) {
    HD_SHARED int count;
    return &count;
}

// Every thread passes the same argument and gets another result, so the threads do not stay together.
HD_KERNEL void elect(int *winners, int *counter) {
    if (hd_local_id().x == 0)
        *tally() = 0;
    hd_barrier();
    hd_atomic_add(tally(), 1);
    if (take_ticket(counter) % 2)
        return;
    hd_barrier();
    *winners = *tally();
}

static KEPT void add_five(int *cell) {
    *cell += 5;
}

HD_KERNEL void write_through(int *out, int *in) {
    const int64_t i = hd_global_id().x;
    const int before = in[i];
    add_five(in + i);
    out[i] = before + in[i];
}

int undefined(void);
int setting;

static KEPT int choose(int which) {
    return which == 0 ? undefined() : which == 1 ? setting : 3;
}

HD_KERNEL void dead_code(int *out) {
    out[hd_global_id().x] = choose(2);
}

static KEPT void check(int value) {
    assert(value < 1);
}

HD_KERNEL void checked(int *out) {
    check(out[hd_global_id().x]);
}
