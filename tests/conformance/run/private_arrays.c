// Each thread's arrays are its own: with any index, across barriers, copied whole, and by an escaped address.
// run: sort --range 100 count=7 wrong=zeros:1 --print wrong
// out: 0
// run: keep --range 20,6 --group 10,3 count=5 wrong=zeros:1 --print wrong
// out: 0
// run: keep --range 20,6 --group 10,3 -O0 count=5 wrong=zeros:1 --print wrong
// out: 0
#include <heddle/kernel.h>
#include <string.h>

HD_KERNEL void sort(int count, int *wrong) {
    int i = hd_global_id().x, items[7], tally[7] = {0};
    for (int k = 0; k < count; k++) {
        int item = (3 * k + i) % 7, at = k;
        for (; at > 0 && items[at - 1] > item; at--)
            items[at] = items[at - 1];
        items[at] = item;
        tally[item] += k + 1;
    }
    int errors = tally[i % 7] != 1;
    for (int k = 0; k < count; k++)
        errors += items[k] != k;
    hd_atomic_add(wrong, errors);
}

HD_KERNEL void keep(int count, int *wrong) {
    int id = hd_global_id().y * 20 + hd_global_id().x;
    int16_t first[6], second[6];
    struct {
        char tag;
        double value;
    } mixed[5];
    for (int k = 0; k < count; k++) {
        first[k] = (int16_t)(id + k);
        mixed[k].tag = (char)k;
        mixed[k].value = id * k;
    }
    hd_barrier();
    memcpy(second, first, 5 * sizeof *first);
    second[id % count] = -1;
    const int16_t *either[] = {first, second};
    hd_barrier();
    int k = (id + 1) % count;
    hd_atomic_add(wrong, either[id % 2][id % count] != (id % 2 ? -1 : id + id % count) ||
                             second[k] != id + k || mixed[k].tag != k || mixed[k].value != id * k);
}
