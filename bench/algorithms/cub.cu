// The same calls with CUB. The benchmark has nvcc compile this for the card.
#include "peers.h"

#include <cub/cub.cuh>

#include <cstdio>
#include <cstdlib>

static void check(cudaError_t error) {
    if (error != cudaSuccess) {
        std::fprintf(stderr, "heddle-bench: CUB: %s\n", cudaGetErrorString(error));
        std::exit(EXIT_FAILURE);
    }
}

// Its scratch memory is kept between calls, as Heddle's is.
template <class Call> static void with_scratch(Call call) {
    static void *scratch;
    static size_t size;
    size_t needed = 0;
    if (!scratch) {
        check(call(nullptr, needed));
        check(cudaMalloc(&scratch, size = needed));
    }
    check(call(scratch, size));
}

#define PEER(name, T, Result, function, ...)                                                                 \
    void bench_##name(const bench_operands *operands) {                                                      \
        const T *in = static_cast<const T *>(operands->in);                                                  \
        Result *out = static_cast<Result *>(operands->out);                                                  \
        with_scratch([=](void *scratch, size_t &size) {                                                      \
            return cub::function(scratch, size, __VA_ARGS__, static_cast<cudaStream_t>(operands->stream));   \
        });                                                                                                  \
    }

#define COUNT static_cast<int>(operands->count)
#define HISTOGRAM(name, T, bins, lower, upper)                                                               \
    PEER(name, T, uint32_t, DeviceHistogram::HistogramEven, in, out, bins + 1, lower, upper, COUNT)
#define SORT(name, T) PEER(name, T, T, DeviceRadixSort::SortKeys, in, out, COUNT, 0, 8 * int(sizeof(T)))

PEER(sum_i32, uint32_t, uint32_t, DeviceReduce::Sum, in, out, COUNT)
PEER(sum_f32, float, float, DeviceReduce::Sum, in, out, COUNT)
PEER(sum_f64, double, double, DeviceReduce::Sum, in, out, COUNT)
PEER(max_f32, float, float, DeviceReduce::Max, in, out, COUNT)
PEER(min_i64, int64_t, int64_t, DeviceReduce::Min, in, out, COUNT)
PEER(scan_i32, uint32_t, uint32_t, DeviceScan::InclusiveSum, in, out, COUNT)
PEER(scan_f32, float, float, DeviceScan::InclusiveSum, in, out, COUNT)
PEER(scan_f64, double, double, DeviceScan::InclusiveSum, in, out, COUNT)
HISTOGRAM(histogram_u8, uint8_t, BENCH_BYTE_BINS, 0, int(BENCH_BYTE_BINS))
HISTOGRAM(histogram_u32, uint32_t, BENCH_INTEGER_BINS, 0U, unsigned(BENCH_INTEGER_BINS))
HISTOGRAM(histogram_f32, float, BENCH_FLOAT_BINS, 0.0F, 1.0F)
SORT(sort_u32, uint32_t)
SORT(sort_f32, float)
SORT(sort_u64, uint64_t)
SORT(sort_f64, double)
