// Recursion is found through other functions and through constant pointers.
// run: mutual out=zeros:4
// exit: 1
// err: hidden_recursion.c:21
// err: in is_odd, at
// err: in is_even, at
// err: in mutual, at
// run: pointed out=zeros:4
// exit: 1
// err: recursi
// err: in pointed, at
#include <heddle/kernel.h>

static int is_odd(int n);

static int is_even(int n) {
    return n == 0 ? 1 : is_odd(n - 1);
}

static int is_odd(int n) {
    return n == 0 ? 0 : is_even(n - 1);
}

static int call(int (*function)(int), int n) {
    return function(n);
}

static int depth(int n) {
    return n == 0 ? 0 : 1 + call(depth, n / 2);
}

HD_KERNEL void mutual(int *out) {
    out[hd_global_id().x] = is_even(hd_global_id().x);
}

HD_KERNEL void pointed(int *out) {
    out[hd_global_id().x] = depth(hd_global_id().x);
}
