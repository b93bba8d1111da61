// Two modules: the standard library's parallel sort on TBB, and Highway's vqsort, which has one thread.
#include "peers.h"

#ifdef BENCH_VQSORT
#include <hwy/contrib/sort/vqsort.h>

template <class T> static void sort(const bench_operands *operands) {
    static const hwy::Sorter sorter;
    sorter(static_cast<T *>(operands->out), static_cast<size_t>(operands->count), hwy::SortAscending());
}
#else
#include <algorithm>
#include <execution>

template <class T> static void sort(const bench_operands *operands) {
    T *keys = static_cast<T *>(operands->out);
    std::sort(std::execution::par_unseq, keys, keys + operands->count);
}
#endif

#define SORT(suffix, T)                                                                                      \
    void bench_sort_##suffix(const bench_operands *operands) {                                               \
        sort<T>(operands);                                                                                   \
    }

SORT(u32, uint32_t)
SORT(f32, float)
SORT(u64, uint64_t)
SORT(f64, double)
