/* Heddle's speed over its rivals, as an SVG picture. */
#ifndef BENCH_CHART_H
#define BENCH_CHART_H

#include <stddef.h>

typedef struct bench_panel {
    const char *rival;
    double *speedups; /* by row */
} bench_panel;

/* A row of bars for each label, the last of which is the mean. Ends the benchmark if it cannot write. */
void bench_write_chart(const char *path, const char *caption, const char *const *labels, size_t row_count,
                       const bench_panel *panels, size_t panel_count);

#endif
