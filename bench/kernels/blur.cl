// A 5 x 5 Gaussian blur of an RGBA8 image, with clamped edges.
typedef struct {
    uchar r, g, b, a;
} pixel;

constant int weights[5] = {1, 4, 6, 4, 1};

kernel void blur(global const pixel *restrict in, global pixel *restrict out, int width, int height)
{
    index_t x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    int r = 0, g = 0, b = 0, a = 0;
    for (int dy = -2; dy <= 2; dy++) {
        for (int dx = -2; dx <= 2; dx++) {
            index_t column = min(max((int)x + dx, 0), width - 1), row = min(max((int)y + dy, 0), height - 1);
            pixel p = in[row * width + column];
            int weight = weights[dy + 2] * weights[dx + 2];
            r += weight * p.r;
            g += weight * p.g;
            b += weight * p.b;
            a += weight * p.a;
        }
    }
    pixel result = {(uchar)(r >> 8), (uchar)(g >> 8), (uchar)(b >> 8), (uchar)(a >> 8)};
    out[y * width + x] = result;
}
