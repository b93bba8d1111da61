__global__ void mandelbrot(int *__restrict__ out, int width, int height, float x0, float y0, float dx,
                           float dy, int limit) {
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height)
        return;
    float cr = x0 + x * dx, ci = y0 + y * dy, zr = 0, zi = 0;
    int steps = 0;
    for (; steps < limit && zr * zr + zi * zi <= 4.0f; steps++) {
        float t = zr * zr - zi * zi + cr;
        zi = 2.0f * zr * zi + ci;
        zr = t;
    }
    out[y * width + x] = steps;
}
