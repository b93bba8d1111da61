// An access is checked against the object that its pointer came from, wherever it lands.
// run: write_at --range 1 out=zeros:4 at=4
// exit: 1
// err: out-of-bounds write of out[4]; it has 4 elements
// run: write_at --range 1 out=zeros:4 at=-1
// exit: 1
// err: out-of-bounds write of out[-1]
// run: write_at --range 1 out=zeros:4 at=1000000000000
// exit: 1
// err: out[1000000000000]
// run: into_other --range 1 first=zeros:4 second=zeros:4
// exit: 1
// err: out-of-bounds write of first[
// run: null --range 1 out=zeros:1
// exit: 1
// err: byte 12 of a NULL pointer
// run: made_up --range 1 address=123456789000
// exit: 1
// err: lie in no argument and in no variable
// run: wide --range 1 bytes=zeros:6 at=4
// exit: 1
// err: bytes[4] and on, 4 bytes in all; it has 6 bytes
// run: wide --range 1 bytes=zeros:16 at=6
// exit: 1
// err: misaligned read of bytes[6]: its address is 2 past a multiple of 4
// run: wide --range 1 bytes=zeros:16 at=12
// run: vector --range 1 floats=zeros:16 at=2
// exit: 1
// err: misaligned read of floats[2]: its address is 8 past a multiple of 16
// run: axes --range 1 box=zeros:2,3,4 x=1 y=2 z=3
// run: axes --range 1 box=zeros:2,3,4 x=0 y=3 z=0
// exit: 1
// err: box at (0, 3, 0); its size along y is 3
// run: axes --range 1 box=zeros:2,3,4 x=-1 y=1 z=0
// exit: 1
// err: box at (-1, 1, 0); its size along x is 2
// run: axes --range 1 box=zeros:2,3,4 x=0 y=0 z=4
// exit: 1
// err: its size along z is 4
// run: rows --group 1 --range 1 x=4 y=0
// exit: 1
// err: an array in shared tile; the index is 4, and the length 4
// run: rows --group 1 --range 1 x=0 y=3
// exit: 1
// err: the index is 3, and the length 3
// run: rows --group 1 --range 1 x=3 y=2
// run: field --range 1 out=zeros:1 at=2
// exit: 1
// err: an array in private record; the index is 2, and the length 2
// run: dynamic --group 5 --range 5 --shared 16
// exit: 1
// err: out-of-bounds write of dynamic shared memory at byte 16; it has 16 bytes
// run: dynamic --group 5 --range 5 --shared 20
// run: table --range 1 out=zeros:1 at=3
// exit: 1
// err: out-of-bounds read of constant primes[3]; it has 3 elements
// run: helper --range 1 out=zeros:1 count=5
// exit: 1
// err: private values[4]; it has 4 elements
// err: in sum, at
// err: in helper, at
// run: in_struct --range 1 out=zeros:4 at=4
// exit: 1
// err: out-of-bounds write of out[4]
// run: ends --range 1 out=iota:4 --print out
// out: 3 1 2 13
// run: copy --range 1 out=zeros:4 in=iota:3 count=4
// exit: 1
// err: out-of-bounds read of in[0] and on, 16 bytes in all; it has 12 bytes
// run: copy --range 1 out=zeros:4 in=iota:3 count=3 --print out
// out: 0 0 1 2
// run: constant --range 1 in=zeros:1
// exit: 1
// err: write of in[0], which is const
// run: dangling --range 1 out=zeros:1
// exit: 1
// err: read of a variable whose function has returned
// run: another_stack --group 2 --range 2 out=zeros:2
// exit: 1
// err: in no variable of this thread
#include <heddle/kernel.h>

#include <string.h>

HD_KERNEL void write_at(int *out, int64_t at) {
    out[at] = 1;
}

HD_KERNEL void into_other(int *first, int *second) {
    first[((intptr_t)second - (intptr_t)first) / (intptr_t)sizeof *first] = 1;
}

HD_KERNEL void null(int *out) {
    int *chosen = *out ? out : NULL;
    chosen[3] = 1;
}

HD_KERNEL void made_up(uint64_t address) {
    *(int *)address = 1;
}

HD_KERNEL void wide(uint8_t *bytes, int at) {
    bytes[0] = (uint8_t)(*(uint32_t *)(bytes + at));
}

HD_KERNEL void vector(float *floats, int at) {
    hd_float4 four = *(hd_float4 *)(floats + at);
    floats[0] = four.w;
}

HD_KERNEL void axes(hd_view_i32 box, int x, int y, int z) {
    HD_AT(box, x, y, z) = 1;
}

HD_KERNEL void rows(int x, int y) {
    HD_SHARED int tile[3][4];
    tile[y][x] = 1;
}

HD_KERNEL void field(int *out, int at) {
    struct {
        int pair[2], next;
    } record = {{1, 2}, 3};
    *out = record.pair[at];
}

HD_KERNEL void dynamic(void) {
    ((int *)hd_shared_dynamic())[hd_local_id().x] = 1;
}

static const int primes[] = {2, 3, 5};

HD_KERNEL void table(int *out, int at) {
    *out = primes[at];
}

static int sum(const int *items, int count) {
    int total = 0;
    while (count-- > 0)
        total += *items++;
    return total;
}

HD_KERNEL void helper(int *out, int count) {
    int values[4] = {1, 2, 3, 4}, others[4] = {0};
    *out = sum(others, 4) + sum(values, count);
}

HD_KERNEL void in_struct(int *out, int at) {
    struct {
        int *cells;
    } holder = {out};
    holder.cells[at] = 1;
}

/* Pointers may leave their objects, as long as the accesses do not. */
HD_KERNEL void ends(int *out) {
    int first[4] = {1, 2, 3, 4}, second[4] = {5, 6, 7, 8}, grid[2][2] = {{0, 1}, {0, 0}};
    int *ends[] = {&first[4], &second[4], &grid[0][2], out + 4};
    int *from_one = out - 1;
    from_one[1] = ends[3][-1];
    from_one[4] = ends[0][-1] + ends[1][-1] + ends[2][-1];
}

HD_KERNEL void copy(int *out, const int *in, int count) {
    memcpy(out, in, count * sizeof *in);
    memmove(out + 1, out, 3 * sizeof *out);
}

HD_KERNEL void constant(const int *in) {
    *(int *)in = 1;
}

static int *own_address(void) {
    int own = 1, *pointer = &own;
    return pointer;
}

HD_KERNEL void dangling(int *out) {
    *out = *own_address();
}

HD_KERNEL void another_stack(int *out) {
    HD_SHARED int *pointers[2];
    int t = hd_local_id().x, own = t;
    pointers[t] = &own;
    hd_barrier();
    out[t] = *pointers[1 - t];
    hd_barrier();
}
