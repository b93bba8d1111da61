// A table of pointers to strings is indexed at run time, here through a function's alias.
// run: lengths out=zeros:4 --print out
// out: 4 6 7 5
#include <heddle/kernel.h>
#include <string.h>

static const char *const words[] = {"warp", "heddle", "shuttle", "reeds"};

int length_of(int index) {
    return (int)strlen(words[index]);
}

int measure(int index) __attribute__((alias("length_of")));

HD_KERNEL void lengths(int *out) {
    out[hd_global_id().x] = measure(hd_global_id().x);
}
