// Freezing allows only reads, and dropping only writes. Neither allows a write that cannot be followed.
// run: store out=zeros:2 --freeze-globals
// exit: 1
// err: frozen_globals.c:32: error: write to the mutable global 'level'
// err: in store
// run: load out=zeros:2 --drop-global-writes
// exit: 1
// err: frozen_globals.c:40
// err: 'level'
// run: load out=zeros:2 --global other=1
// exit: 1
// err: 'level'
// run: scatter out=zeros:2 --freeze-globals --drop-global-writes
// exit: 1
// err: frozen_globals.c:45: error: this may write to the mutable global 'level'
// run: redirect out=zeros:2 --freeze-globals --drop-global-writes
// exit: 1
// err: frozen_globals.c:51: error: this may write
// run: undefined out=zeros:2 --freeze-globals
// exit: 1
// err: 'elsewhere' is not defined
// run: load out=zeros:2 --global level=1,2
// exit: 2
// err: 'level' has 4 bytes, and its value has 8
#include <heddle/kernel.h>

int level, other;
extern int elsewhere;

// The write is seen only once this is inlined.
static void set(int *cell, int value) {
    *cell = value;
}

HD_KERNEL void store(int *out) {
    set(&level, *out);
}

HD_KERNEL void load(int *out) {
    out[hd_global_id().x] = level;
}

HD_KERNEL void scatter(int *out) {
    int *places[] = {&level, out};
    *places[hd_global_id().x] = 1;
}

HD_KERNEL void redirect(int *out) {
    const uintptr_t address = (uintptr_t)&level + (uintptr_t)*out;
    int *cell = (int *)address;
    *cell = 1;
}

HD_KERNEL void undefined(int *out) {
    *out = elsewhere;
}
