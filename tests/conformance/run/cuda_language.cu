// Templates, classes, references, lambdas and namespaces. The first kernel is made from its name alone.
// run: 'ops::fold<int, 4, ops::Largest>' --group 4 in=3,9,2,5,1,1,8,0 out=zeros:2 --print out
// out: 9 8
// run: 'ops::fold<float,2>' --group 2 in=1,2,3,4.5 out=zeros:2 --print out
// out: 3 7.5
// run: 'step(float *, Mode)' --range 2 x=iota:8 mode=1 --print x
// out: thread 1 has 4
// out: 3 2 4 3 15 10 12 7
#include <cstdio>

namespace ops {

struct Sum {
    template <class T> __device__ T operator()(const T &a, const T &b) const {
        return a + b;
    }
};

struct Largest {
    template <class T> __host__ __device__ T operator()(T a, T b) const {
        return a > b ? a : b;
    }
};

template <class T, unsigned N> class Tile {
  public:
    __device__ Tile() {
        __shared__ T cells[N];
        cells_ = cells;
    }
    __device__ T &operator[](unsigned i) {
        return cells_[i];
    }

  private:
    T *cells_;
};

template <class T, unsigned N, class Operation = Sum>
__global__ void __launch_bounds__(N) fold(const T *in, T *out) {
    Tile<T, N> tile;
    tile[threadIdx.x] = in[blockIdx.x * N + threadIdx.x];
#pragma unroll
    for (unsigned half = N / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            tile[threadIdx.x] = Operation()(tile[threadIdx.x], tile[threadIdx.x + half]);
    }
    if (threadIdx.x == 0)
        out[blockIdx.x] = tile[0];
}

template __global__ void fold<float, 2>(const float *, float *);

} // namespace ops

enum class Mode : unsigned char { Keep, Double };

// Its destructor makes it a class that is passed and returned through memory.
struct Adder {
    float &to;
    float amount;
    __device__ ~Adder() {
        to += amount;
    }
};

static __device__ __noinline__ Adder add_later(float &to, float amount) {
    return {to, amount};
}

__host__ __device__ inline float4 &operator*=(float4 &v, float by) {
    v.x *= by, v.y *= by, v.z *= by;
    return v;
}

__global__ void step(float *x, Mode mode) {
    float4 &v = reinterpret_cast<float4 *>(x)[blockIdx.x * blockDim.x + threadIdx.x];
    if (v.x > 0)
        printf("thread %u has %g\n", blockIdx.x * blockDim.x + threadIdx.x, v.x);
    const Adder later = add_later(v.x, v.w);
    const auto scale = [&](float by) { v *= by; };
    scale(mode == Mode::Double ? 2 : 1);
}

__global__ void step(const int *) {}

// A host function that launches nothing is passed over.
int blocks_for(int n) {
    return (n + 255) / 256;
}
