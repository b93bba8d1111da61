// The nearest centre of each point. A point or a centre is a row of `dims` floats.
kernel void kmeans(global const float *restrict points, global const float *restrict centres,
                   global int *restrict nearest, int n, int k, int dims)
{
    index_t i = get_global_id(0);
    if (i >= n)
        return;
    float least = INFINITY;
    int best = 0;
    for (int c = 0; c < k; c++) {
        float distance = 0;
        for (int d = 0; d < dims; d++) {
            float difference = points[i * dims + d] - centres[c * dims + d];
            distance += difference * difference;
        }
        if (distance < least) {
            least = distance;
            best = c;
        }
    }
    nearest[i] = best;
}
