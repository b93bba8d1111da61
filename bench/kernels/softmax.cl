// The softmax of each row, a warp to a row.

// OpenCL 1.2 has no shuffles, so values cross through local memory.
static float shuffle_xor(local float *cells, float value, int mask)
{
    index_t own = get_local_id(0);
    cells[own] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value = cells[own ^ mask];
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}

kernel void softmax(global const float *restrict in, global float *restrict out, int rows, int columns)
{
    local float cells[256];
    index_t row = get_global_id(0) / 32, lane = get_local_id(0) % 32;
    int count = row < rows ? columns : 0; // every thread must reach the barriers
    global const float *x = in + row * columns;
    global float *y = out + row * columns;
    float most = -INFINITY, sum = 0;
    for (index_t i = lane; i < count; i += 32)
        most = fmax(most, x[i]);
    for (int offset = 16; offset > 0; offset /= 2)
        most = fmax(most, shuffle_xor(cells, most, offset));
    for (index_t i = lane; i < count; i += 32) {
        y[i] = exp(x[i] - most);
        sum += y[i];
    }
    for (int offset = 16; offset > 0; offset /= 2)
        sum += shuffle_xor(cells, sum, offset);
    float scale = 1.0f / sum;
    for (index_t i = lane; i < count; i += 32)
        y[i] *= scale;
}
