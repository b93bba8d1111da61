/* Starts from_python.py. */
#include "measure.h"
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void bench_measure_python(const bench_plan *plan) {
    if (BENCH_PYTHON[0] != '/') {
        puts("\nNo Python with NumPy was found, so the part `python` is left out");
        return;
    }
    char *rounds = bench_format("%d", plan->rounds);
    bench_set_variable("PYTHONPATH", BENCH_PYTHON_PATH);
    bench_run_child((const char *[]){BENCH_PYTHON, BENCH_PYTHON_SCRIPT, plan->selector, rounds,
                                     plan->is_small ? "small" : "full", NULL},
                    STDOUT_FILENO);
    free(rounds);
}
