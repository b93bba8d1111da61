/* A table of times with a column per peer, and then one per rival for its time over Heddle's. */
#ifndef BENCH_TABLE_H
#define BENCH_TABLE_H

#include "peer.h"

/* By peer and index type. Zero where nothing was measured. */
typedef struct bench_times {
    double seconds[BENCH_MAX_PEERS][BENCH_MAX_INDEX_TYPES];
} bench_times;

/* Keeps the lower of a cell's time and a new one. */
void bench_keep_best(double *best, double seconds);

/* How many times as fast as a peer Heddle is, taking its slower index type and the peer's faster one. */
double bench_speedup(const bench_times *times, size_t peer);
/* The same by name, or zero if there is no such peer. */
double bench_speedup_over(const bench_peers *peers, const char *name, const bench_times *times);

void bench_print_heading(const bench_peers *peers, const char *title);
/* `unit` is in seconds. */
void bench_print_row(const bench_peers *peers, const char *label, const bench_times *times, double unit);
/* The same two, for ratios of the caller's own, which are by peer. */
void bench_print_heading_with(const bench_peers *peers, const char *title, const char *ratio_title);
void bench_print_row_with(const bench_peers *peers, const char *label, const bench_times *times, double unit,
                          const double *ratios);
/* A row with only the ratios, which are by peer. */
void bench_print_ratios(const bench_peers *peers, const char *label, const double *ratios);

#endif
