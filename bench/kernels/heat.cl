// One step of heat flow in a cube of doubles: a seven-point stencil. The faces are not written.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void heat(global const double *restrict in, global double *restrict out, int n)
{
    index_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x < 1 || y < 1 || z < 1 || x >= n - 1 || y >= n - 1 || z >= n - 1)
        return;
    index_t i = (z * n + y) * n + x, plane = n * n;
    double around = in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - plane] + in[i + plane];
    out[i] = in[i] + 0.1 * (around - 6.0 * in[i]);
}
