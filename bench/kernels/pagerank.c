// One step of PageRank. Each vertex pulls along its incoming edges, which are in CSR form.
#include <heddle/kernel.h>

#ifndef index_t
#define index_t int
#endif

HD_KERNEL void pagerank(const int *restrict start, const int *restrict source, const int *restrict degree,
                        const float *restrict rank, float *restrict next, float damping, int n) {
    index_t vertex = hd_global_id().x;
    if (vertex >= n)
        return;
    float sum = 0;
    for (index_t edge = start[vertex]; edge < start[vertex + 1]; edge++) {
        index_t from = source[edge];
        sum += rank[from] / degree[from];
    }
    next[vertex] = 1.0f - damping + damping * sum;
}
