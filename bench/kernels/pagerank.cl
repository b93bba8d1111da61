// One step of PageRank. Each vertex pulls along its incoming edges, which are in CSR form.
kernel void pagerank(global const int *restrict start, global const int *restrict source,
                     global const int *restrict degree, global const float *restrict rank,
                     global float *restrict next, float damping, int n)
{
    index_t vertex = get_global_id(0);
    if (vertex >= n)
        return;
    float sum = 0;
    for (index_t edge = start[vertex]; edge < start[vertex + 1]; edge++) {
        index_t from = source[edge];
        sum += rank[from] / degree[from];
    }
    next[vertex] = 1.0f - damping + damping * sum;
}
