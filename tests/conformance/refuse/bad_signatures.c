// A signature that no launch could serve is refused, with the line and the parameter.
// run: raw out=zeros:1
// exit: 1
// err: bad_signatures.c:26
// err: options.inner[0].weights
// err: HD_REF
// run: returns out=zeros:1
// exit: 1
// err: returns void
// run: specialized out=zeros:1
// exit: 1
// err: 'out' is not a number
// run: crowded out=zeros:1
// exit: 1
// err: HD_GROUP_SIZE
// err: 1024
#include <heddle/kernel.h>

typedef struct {
    int count;
    struct {
        float *weights;
    } inner[2];
} settings;

HD_KERNEL void raw(float *out, settings options) {
    *out = *options.inner[0].weights;
}

HD_KERNEL int returns(const int *out) {
    return *out;
}

HD_KERNEL void specialized(HD_SPECIALIZE int *out) {
    *out = 1;
}

HD_KERNEL HD_GROUP_SIZE(64, 32) void crowded(int *out) {
    *out = 1;
}
