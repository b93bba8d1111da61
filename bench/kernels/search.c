// For each query, the place of the first sorted key that is not less.
#include <heddle/kernel.h>

#ifndef index_t
#define index_t int
#endif

HD_KERNEL void search(const int *restrict keys, const int *restrict queries, int *restrict places,
                      int key_count, int n) {
    index_t i = hd_global_id().x;
    if (i >= n)
        return;
    int query = queries[i];
    index_t low = 0, high = key_count;
    while (low < high) {
        index_t middle = low + (high - low) / 2;
        if (keys[middle] < query)
            low = middle + 1;
        else
            high = middle;
    }
    places[i] = (int)low;
}
