// Each race is found whatever the schedule, and its mended twin gets no report.
// run: neighbours --group 64 out=zeros:64 barrier=0
// exit: 1
// err: data race on shared row[
// err: | row[t] = t;
// err: | out[t] = row[(t + 1) % 64];
// err: with no barrier between the two
// run: neighbours --group 64 out=zeros:64 barrier=1
// run: reuse --group 64 out=zeros:64 barrier=0
// exit: 1
// err: | row[t] = round;
// err: | out[t] += row[63 - t];
// run: reuse --group 64 out=zeros:64 barrier=1
// run: in_a_warp --group 64 out=zeros:64 barrier=0 reach=1
// exit: 1
// err: data race on out[
// run: in_a_warp --group 64 out=zeros:64 barrier=1 reach=31
// run: in_a_warp --group 64 out=zeros:64 barrier=1 reach=32
// exit: 1
// err: data race on out[
// run: after_collectives --range 32 --group 32 cell=zeros:1 kind=0
// exit: 1
// err: data race on cell[0]
// run: after_collectives --range 32 --group 32 cell=zeros:1 kind=1
// exit: 1
// err: data race on cell[0]
// run: after_collectives --range 32 --group 32 cell=zeros:1 kind=2
// exit: 1
// err: data race on cell[0]
// run: after_collectives --range 32 --group 32 cell=zeros:1 kind=3
// run: flag --range 512 cell=zeros:1 odd=7 --print cell
// out: 7
// run: flag --range 512 cell=zeros:1 odd=8
// exit: 1
// err: wrote another value, and nothing orders the two
// run: twice --range 2 cell=zeros:1
// exit: 1
// err: data race on cell[0]
// run: cleared_flag --range 64 --group 64 out=zeros:1 --print out
// out: 1
// run: many_readers --range 256 --group 64 cell=zeros:2 writer=0
// exit: 1
// err: no barrier can order two groups
// run: many_readers --range 256 --group 64 cell=zeros:2 writer=255
// exit: 1
// err: no barrier can order two groups
// run: many_readers --range 64 --group 64 cell=zeros:2 writer=63
// run: mixed --range 64 cell=zeros:2 plain=0 --print cell
// out: 64 0
// run: mixed --range 64 cell=zeros:2 plain=1
// exit: 1
// err: writes it
// err: atomically
// run: bytes --range 16 cells=zeros:16 wide=0
// run: bytes --range 16 cells=zeros:16 wide=1
// exit: 1
// err: data race on cells[
// run: blocks --range 2 cells=zeros:300 step=150
// run: blocks --range 2 cells=zeros:300 step=149
// exit: 1
// err: data race on cells[149]
// run: bit_fields --range 2 --group 2 out=zeros:1
// exit: 1
// err: data race on shared pair
// run: chains --range 2 --group 2 cell=zeros:1
// exit: 1
// err: in put, at
// err: in through_left, at
// err: in through_right, at
// run: transposed --range 4,4 grid=iota:4,4
// exit: 1
// err: data race on grid at (
// run: returned --range 64 --group 64 out=zeros:65
#include <heddle/kernel.h>

#include <string.h>

HD_KERNEL void neighbours(int *out, bool barrier) {
    HD_SHARED int row[64];
    int t = hd_local_id().x;
    row[t] = t;
    if (barrier)
        hd_barrier();
    out[t] = row[(t + 1) % 64];
}

HD_KERNEL void reuse(int *out, bool barrier) {
    HD_SHARED int row[64];
    int t = hd_local_id().x;
    for (int round = 0; round < 2; round++) {
        row[t] = round;
        hd_barrier();
        out[t] += row[63 - t];
        if (barrier)
            hd_barrier();
    }
}

HD_KERNEL void in_a_warp(int *out, bool barrier, int reach) {
    int t = hd_local_id().x;
    int other = out[t ^ reach];
    if (barrier)
        hd_warp_barrier();
    out[t] = other + 1;
}

/* Only barriers order memory. */
HD_KERNEL void after_collectives(int *cell, int kind) {
    int t = hd_local_id().x;
    if (t == 0)
        *cell = 1;
    if (kind == 0)
        (void)hd_shuffle(t, 0);
    else if (kind == 1)
        hd_group_sum(t);
    else if (kind == 2)
        hd_ballot(true);
    else
        hd_barrier_any(true);
    if (t == 1)
        *cell = 2;
}

HD_KERNEL void flag(int *cell, int odd) {
    *cell = hd_global_id().x == 301 ? odd : 7;
}

/* Both end with the same value. */
HD_KERNEL void twice(int *cell) {
    if (hd_global_id().x == 0)
        *cell = 1;
    *cell = 2;
}

HD_KERNEL void cleared_flag(int *out) {
    HD_SHARED int found;
    found = 0;
    hd_barrier();
    if (hd_local_id().x % 3 == 0)
        found = 1;
    hd_barrier();
    *out = found;
}

HD_KERNEL void many_readers(int *cell, int writer) {
    int value = cell[0];
    hd_barrier();
    if (hd_global_id().x == writer)
        cell[0] = value + 1;
}

HD_KERNEL void mixed(int *cell, bool plain) {
    hd_atomic_add(cell, 1);
    if (plain && hd_global_id().x == 9)
        cell[0] = 0;
}

HD_KERNEL void bytes(uint8_t *cells, bool wide) {
    int64_t i = hd_global_id().x;
    if (wide && i == 4)
        *(uint32_t *)&cells[i] = 0;
    else
        cells[i] = 1;
}

HD_KERNEL void blocks(int *cells, int step) {
    int64_t i = hd_global_id().x;
    memset(cells + i * step, (int)i + 1, 150 * sizeof *cells);
}

HD_KERNEL void bit_fields(int *out) {
    HD_SHARED struct {
        unsigned low : 4, high : 4;
    } pair;
    if (hd_local_id().x == 0)
        pair.low = 1;
    else
        pair.high = 2;
    hd_barrier();
    *out = pair.low + pair.high;
}

static void put(int *cell, int value) {
    *cell = value;
}

static void through_left(int *cell) {
    put(cell, 1);
}

static void through_right(int *cell) {
    put(cell, 2);
}

HD_KERNEL void chains(int *cell) {
    if (hd_local_id().x == 0)
        through_left(cell);
    else
        through_right(cell);
}

HD_KERNEL void transposed(hd_view_f32 grid) {
    hd_dim at = hd_global_id();
    HD_AT(grid, at.x, at.y) = HD_AT(grid, at.y, at.x) + 1;
}

/* What a thread wrote before it returned is visible after the barrier. */
HD_KERNEL void returned(int *out) {
    int t = hd_local_id().x;
    out[t] = t;
    if (t > 0)
        return;
    hd_barrier();
    for (int i = 0; i < 64; i++)
        out[64] += out[i];
}
