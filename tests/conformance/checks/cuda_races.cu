// Reports name the lines and the variables of a .cu file.
// run: neighbours<int> --group 64 out=zeros:64 barrier=0
// exit: 1
// err: data race on shared row[
// err: cuda_races.cu:22
// err: | row[threadIdx.x] = threadIdx.x;
// err: cuda_races.cu:25
// err: | out[threadIdx.x] = row[(threadIdx.x + 1) % 64];
// run: neighbours<int> --group 64 out=zeros:64 barrier=1
// run: count total=0 --range 8
// exit: 1
// err: data race on total[0]
// err: cuda_races.cu:29
// run: overrun out=zeros:5
// exit: 1
// err: table[4]
// err: cuda_races.cu:34
__constant__ int table[4] = {1, 2, 3, 4};

template <class T> __global__ void neighbours(T *out, bool barrier) {
    __shared__ T row[64];
    row[threadIdx.x] = threadIdx.x;
    if (barrier)
        __syncthreads();
    out[threadIdx.x] = row[(threadIdx.x + 1) % 64];
}

__global__ void count(int *total) {
    *total += 1;
}

__global__ void overrun(int *out) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = table[i];
}
