#include "table.h"

#include <math.h>
#include <stdio.h>

enum { LABEL_WIDTH = 24, CELL_WIDTH = 9 };

void bench_keep_best(double *best, double seconds) {
    if (*best == 0 || seconds < *best)
        *best = seconds;
}

double bench_speedup(const bench_times *times, size_t peer) {
    double heddle = 0, rival = 0;
    for (size_t type = 0; type < BENCH_MAX_INDEX_TYPES; type++) {
        heddle = fmax(heddle, times->seconds[0][type]);
        if (times->seconds[peer][type] > 0)
            bench_keep_best(&rival, times->seconds[peer][type]);
    }
    return rival / heddle;
}

double bench_speedup_over(const bench_peers *peers, const char *name, const bench_times *times) {
    const bench_peer *peer = bench_find_peer(peers, name);
    return peer ? bench_speedup(times, (size_t)(peer - peers->items)) : 0;
}

void bench_print_heading(const bench_peers *peers, const char *title) {
    bench_print_heading_with(peers, title, "Heddle's speed over");
}

void bench_print_heading_with(const bench_peers *peers, const char *title, const char *ratio_title) {
    printf("\n%s\n%*s", title, LABEL_WIDTH, "");
    for (size_t i = 0; i < peers->count; i++)
        for (size_t type = 0; type < peers->items[i].kind->index_type_count; type++)
            printf(" %*.*s", CELL_WIDTH - 1, CELL_WIDTH - 1, peers->items[i].name);
    printf("  | %s\n%*s", ratio_title, LABEL_WIDTH, "");
    for (size_t i = 0; i < peers->count; i++)
        for (size_t type = 0; type < peers->items[i].kind->index_type_count; type++)
            printf("%*s", CELL_WIDTH, peers->items[i].kind->index_types[type]);
    printf("  |");
    for (size_t i = 1; i < peers->count; i++)
        printf(" %*.*s", CELL_WIDTH - 1, CELL_WIDTH - 1, peers->items[i].name);
    putchar('\n');
}

/* Three significant digits, or more before the point. */
static void print_cell(double value, int width, const char *suffix) {
    if (value == 0)
        printf("%*s", CELL_WIDTH, "-");
    else
        printf("%*.*f%s", width, value < 1 ? 3 : value < 10 ? 2 : value < 100 ? 1 : 0, value, suffix);
}

static void finish_row(const bench_peers *peers, const double *ratios) {
    printf("  |");
    for (size_t i = 1; i < peers->count; i++)
        print_cell(ratios[i], CELL_WIDTH - 1, "x");
    putchar('\n');
    fflush(stdout);
}

void bench_print_row(const bench_peers *peers, const char *label, const bench_times *times, double unit) {
    double ratios[BENCH_MAX_PEERS];
    for (size_t i = 0; i < peers->count; i++)
        ratios[i] = bench_speedup(times, i);
    bench_print_row_with(peers, label, times, unit, ratios);
}

void bench_print_row_with(const bench_peers *peers, const char *label, const bench_times *times, double unit,
                          const double *ratios) {
    printf("%-*s", LABEL_WIDTH, label);
    for (size_t i = 0; i < peers->count; i++)
        for (size_t type = 0; type < peers->items[i].kind->index_type_count; type++)
            print_cell(times->seconds[i][type] / unit, CELL_WIDTH, "");
    finish_row(peers, ratios);
}

void bench_print_ratios(const bench_peers *peers, const char *label, const double *ratios) {
    printf("%-*s", LABEL_WIDTH, label);
    for (size_t i = 0; i < peers->count; i++)
        printf("%*s", CELL_WIDTH * (int)peers->items[i].kind->index_type_count, "");
    finish_row(peers, ratios);
}
