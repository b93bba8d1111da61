// bodies holds four planes of n floats (x, y, z, mass); accel holds three.
constexpr int TILE = 256;

__global__ void nbody(const float *__restrict__ bodies, float *__restrict__ accel, int n, float softening) {
    __shared__ float tx[TILE], ty[TILE], tz[TILE], tm[TILE];
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = bodies[i], y = bodies[n + i], z = bodies[2 * n + i], ax = 0, ay = 0, az = 0;
    for (int base = 0; base < n; base += TILE) {
        tx[threadIdx.x] = bodies[base + threadIdx.x];
        ty[threadIdx.x] = bodies[n + base + threadIdx.x];
        tz[threadIdx.x] = bodies[2 * n + base + threadIdx.x];
        tm[threadIdx.x] = bodies[3 * n + base + threadIdx.x];
        __syncthreads();
        for (int j = 0; j < TILE; j++) {
            float dx = tx[j] - x, dy = ty[j] - y, dz = tz[j] - z;
            float inv = rsqrtf(dx * dx + dy * dy + dz * dz + softening);
            float pull = tm[j] * inv * inv * inv;
            ax += dx * pull;
            ay += dy * pull;
            az += dz * pull;
        }
        __syncthreads();
    }
    accel[i] = ax;
    accel[n + i] = ay;
    accel[2 * n + i] = az;
}
