// A vector's index may have a type that cannot hold all of its positions.
// run: write --range 2 out=zeros:8 in=0,1 --print out
// out: 9 2 3 4 1 9 3 4
// run: read --range 2 out=zeros:4 in=0,1 --print out
// out: 1 3 2 4
#include <heddle/kernel.h>

typedef int four __attribute__((vector_size(16)));
typedef int eight __attribute__((vector_size(32)));

HD_KERNEL void write(int *out, const int *in) {
    const int64_t i = hd_global_id().x;
    const bool is_second = in[i];
    four values = {1, 2, 3, 4};
    values[is_second] = 9;
    for (int j = 0; j < 4; j++)
        out[i * 4 + j] = values[j];
}

HD_KERNEL void read(int *out, const int *in) {
    const int64_t i = hd_global_id().x;
    const eight values = {1, 2, 3, 4, 5, 6, 7, 8};
    out[i * 2] = values[(bool)in[i]];
    out[i * 2 + 1] = values[(unsigned _BitInt(2))(in[i] + 2)];
}
