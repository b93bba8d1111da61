// What would crash or hang another device is stopped and named.
// run: divide --range 1 out=zeros:1 a=1 b=0
// exit: 1
// err: integer division by zero
// run: divide --range 1 out=zeros:1 a=-2147483648 b=-1
// exit: 1
// err: integer division overflows
// run: divide --range 1 out=zeros:1 a=-2147483647 b=-1 --print out
// out: 2147483647
// run: remainder_of --range 1 out=zeros:1 b=0
// exit: 1
// err: integer division by zero
// run: forever --range 4 out=zeros:4 step=0
// with: steps=100000
// exit: 1
// err: endless loop
// err: It was stopped after 100000 steps
// run: forever --range 4 out=zeros:4 step=1
// with: steps=100000
// run: jumps --range 1 out=zeros:1
// with: steps=100000
// exit: 1
// err: endless loop
// run: spin --group 64 --range 64 flag=zeros:1
// with: steps=1000000
// exit: 1
// err: deadlock: waiting for another thread to change flag[0], in thread (0, 0, 0)
// err: thread 0 of group (0, 0, 0) is here:
// err: | while (hd_atomic_load(flag) == 0) {
// run: grid_barrier --group 2 --range 4096 count=zeros:1
// with: steps=1000000,multiprocessors=2
// exit: 1
// err: deadlock: waiting for another thread to change count[0]
// run: deep --range 1 out=zeros:1
// exit: 1
// err: stack overflow: 400000 bytes of private variables, and 400000 before them, are past the limit of 512 KiB
// err: in deep, at
// run: huge --range 1 out=zeros:1
// exit: 1
// err: stack overflow
// run: unreachable --range 1 out=zeros:1
// exit: 1
// err: code that is marked as unreachable was reached
// run: formats --range 1 text=65,66 which=0
// exit: 1
// err: printf's %s takes a pointer, and is given an integer
// run: formats --range 1 text=65,66 which=1
// exit: 1
// err: out-of-bounds read of text[2]
// run: formats --range 1 text=65,66 which=2
// exit: 1
// err: printf's %5.1f takes a floating-point number, and is given nothing
// run: formats --range 1 text=65,66 which=3
// exit: 1
// err: no conversion %n
// run: formats --range 1 text=65,66 which=4
// out: AB  A 100%
#include <heddle/kernel.h>

#include <stdio.h>

HD_KERNEL void divide(int *out, int a, int b) {
    *out = a / b;
}

HD_KERNEL void remainder_of(uint64_t *out, uint64_t b) {
    *out %= b;
}

HD_KERNEL void forever(int *out, int step) {
    for (int i = 0; i < 1000; i += step)
        out[hd_global_id().x] = i;
}

HD_KERNEL void jumps(int *out) {
    if (*out)
        goto second;
first:
    *out = 1;
second:
    *out = 2;
    goto first;
}

HD_KERNEL void spin(int *flag) {
    if (hd_local_id().x == 0)
        while (hd_atomic_load(flag) == 0) {
        }
    hd_barrier();
    hd_atomic_store(flag, 1);
}

HD_KERNEL void grid_barrier(int *count) {
    if (hd_local_id().x == 0) {
        hd_atomic_add(count, 1);
        while (hd_atomic_load(count) < hd_group_count().x) {
        }
    }
    hd_barrier();
}

static int inner(int at) {
    int cells[100000];
    cells[at] = at;
    return cells[at];
}

HD_KERNEL void deep(int *out) {
    int cells[100000];
    cells[*out] = inner(*out);
    *out = cells[0];
}

HD_KERNEL void huge(int *out) {
    char cells[1 << 30];
    cells[*out] = 1;
    *out = cells[0];
}

HD_KERNEL void unreachable(int *out) {
    if (*out == 0)
        __builtin_unreachable();
}

HD_KERNEL void formats(char *text, int which) {
    static const char *const formats[] = {"%s%s\n", "%s\n", "%p %d %5.1f\n", "%n\n"};
    if (which < 4)
        printf(formats[which], which == 0 ? "" : text, 7);
    else
        printf("%.2s %*.*s 100%%\n", text, 2, 1, text);
}
