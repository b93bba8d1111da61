// Frozen globals keep their initial values or take the host's, and dropped writes change nothing.
// run: amplify out=iota:4 --freeze-globals --print out
// out: 10 23 36 49
// run: amplify out=iota:4 --global gain=-2 --global offsets=1,2,3,4 --print out
// out: 1 0 -1 -2
// run: look_up out=zeros:3 --global table=0.5,1.5,2.5 --global next_scale.scale=4 --print out
// out: 2 6 10
// run: call out=iota:3 --freeze-globals --print out
// out: 0 2 4
// run: through_table out=zeros:2 --freeze-globals --global gain=7 --print out
// out: 7 30
// run: count out=zeros:3 --drop-global-writes --print out
// out: 0 1 2
// run: overwrite out=zeros:4 --freeze-globals --drop-global-writes --print out
// out: 13 23 33 43
// run: tickets out=zeros:2 --freeze-globals --drop-global-writes --print out
// out: 333 333
// run: either out=zeros:8 --range 4 --drop-global-writes --print out
// out: 0 0 1 2 0 0 3 4
// run: either_in_groups out=zeros:8 --group 4 --freeze-globals --drop-global-writes --print out
// out: 10 1 30 3 10 5 30 7
#include <heddle/kernel.h>
#include <string.h>

int gain = 3;
int offsets[4] = {10, 20, 30, 40};
extern float table[];

HD_KERNEL void amplify(int *out) {
    const int64_t i = hd_global_id().x;
    out[i] = out[i] * gain + offsets[i];
}

static float next_scale(void) {
    static float scale = 1;
    return scale;
}

HD_KERNEL void look_up(float *out) {
    out[hd_global_id().x] = table[hd_global_id().x] * next_scale();
}

static int twice(int value) {
    return 2 * value;
}

int (*operation)(int) = twice;

HD_KERNEL void call(int *out) {
    out[hd_global_id().x] = operation(out[hd_global_id().x]);
}

int *places[] = {&gain, &offsets[2]};

HD_KERNEL void through_table(hd_view_i32 out) {
    HD_AT(out, hd_global_id().x) = *places[hd_global_id().x];
}

static int calls;
static int history[8];

static void note(int *log, int64_t at) {
    log[at] = calls++;
}

HD_KERNEL void count(int *out) {
    const int64_t i = hd_global_id().x;
    note(history, i);
    hd_atomic_add(&calls, 1);
    memset(history, 0, sizeof history);
    out[i] = (int)i;
}

HD_KERNEL void overwrite(int *out) {
    const int64_t i = hd_global_id().x;
    gain = 100;
    offsets[i] = 0;
    memcpy(offsets, out, sizeof offsets);
    out[i] = gain + offsets[i];
}

HD_KERNEL void tickets(int *out) {
    out[hd_global_id().x] =
        100 * hd_atomic_add(&gain, 5) + 10 * hd_atomic_cas(&gain, 3, 9) + hd_atomic_exchange(&gain, 8);
}

HD_KERNEL void either(int *out) {
    const int i = (int)hd_global_id().x;
    int *to = i % 2 ? out + 2 * i : history;
    for (int value = i; value < i + 2; value++)
        *to++ = value;
}

HD_KERNEL void either_in_groups(int *out) {
    HD_SHARED int tile[4];
    const int64_t i = hd_local_id().x;
    int *cells = i % 2 ? tile : offsets;
    cells[i] = (int)hd_global_id().x;
    hd_barrier();
    out[hd_global_id().x] = cells[i];
}
