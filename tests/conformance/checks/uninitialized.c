// Shared memory starts unwritten in every group. Padding and bit-fields are no reason for a report.
// run: second_group --range 8 --group 4 out=zeros:8
// exit: 1
// err: uninitialized read of shared cell, which no thread of the group has written
// run: counter --group 4 out=zeros:4 clears=0
// exit: 1
// err: uninitialized read of shared count
// run: counter --group 4 out=zeros:4 clears=1
// exit: 1
// err: data race on shared count
// run: counter --group 4 out=zeros:4 clears=2
// run: half --group 1 out=zeros:1 --shared 8
// exit: 1
// err: uninitialized read of dynamic shared memory at byte 2
// run: records --group 2 out=zeros:2 written=2 --print out
// out: 7 7
// run: records --group 2 out=zeros:2 written=1
// exit: 1
// err: uninitialized read of shared records[1]
#include <heddle/kernel.h>

HD_KERNEL void second_group(int *out) {
    HD_SHARED int cell;
    if (hd_global_id().x == 0)
        cell = 1;
    hd_barrier();
    out[hd_global_id().x] = cell;
}

HD_KERNEL void counter(int *out, int clears) {
    HD_SHARED int count;
    if (clears > 0 && hd_local_id().x == 3)
        count = 0;
    if (clears > 1)
        hd_barrier();
    out[hd_local_id().x] = hd_atomic_add(&count, 1);
}

HD_KERNEL void half(int *out) {
    *(short *)hd_shared_dynamic() = 1;
    *out = *(int *)hd_shared_dynamic();
}

typedef struct record {
    char tag;
    unsigned bits : 3;
    double weight;
} record;

HD_KERNEL void records(int *out, int written) {
    HD_SHARED record records[2];
    int t = hd_local_id().x;
    if (t < written) {
        records[t].tag = 1;
        records[t].bits = 2;
        records[t].weight = 4;
    }
    hd_barrier();
    record other = records[1 - t];
    out[t] = other.tag + other.bits + (int)other.weight;
}
