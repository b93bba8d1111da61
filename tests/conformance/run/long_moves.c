// memmove between each two kinds of memory, with a length that is known only at run time, or is long.
// run: through_all --range 1 --group 1 out=zeros:5 in=iota:5 n=3 --print out
// out: 2 3 12 0 0
// run: through_all --range 1 --group 1 out=zeros:5 in=iota:5 n=0 --print out
// out: 0 0 0 0 0
// run: maybe_overlapping --range 2 --group 1 out=zeros:4 in=iota:64 --print out
// out: 101 141 0 40
// run: whole_struct --range 2 --group 1 out=zeros:2 in=iota:64 --print out
// out: 107 8
#include <heddle/kernel.h>
#include <string.h>

HD_KERNEL void through_all(int *out, const int *in, int n) {
    static const int table[] = {10, 11, 12, 13};
    HD_SHARED int shared[4];
    int own[4];
    memmove(shared, table, n * sizeof(int));
    if (n > 0)
        memmove(shared, in + 2, (n - 1) * sizeof(int));
    memmove(own, shared, n * sizeof(int));
    memmove(out, own, n * sizeof(int));
}

HD_KERNEL void maybe_overlapping(int *out, const int *in) {
    HD_SHARED int shared[64];
    const int64_t group = hd_group_id().x;
    for (int i = 0; i < 64; i++)
        shared[i] = in[i] + 101;
    memmove(shared + 1, group == 0 ? shared : in, 48 * sizeof(int));
    out[group * 2] = shared[in[1]];
    out[group * 2 + 1] = shared[in[41]];
}

typedef struct record {
    int fields[64];
} record;

// The optimizer makes one memmove of the two copies.
HD_KERNEL void whole_struct(int *out, const int *in) {
    HD_SHARED record shared[2];
    const int64_t group = hd_group_id().x;
    for (int i = 0; i < 128; i++)
        shared[i / 64].fields[i % 64] = i < 64 ? -1 : i + 35;
    hd_barrier();
    const record *source = group == 0 ? &shared[in[1]] : (const record *)in;
    const record copy = *source;
    shared[0] = copy;
    hd_barrier();
    out[group] = shared[0].fields[in[8]];
}
