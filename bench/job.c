#include "job.h"

#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const bench_workload *bench_find_workload(const char *name) {
    for (size_t i = 0; i < bench_workload_count; i++)
        if (strcmp(bench_workloads[i]->name, name) == 0)
            return bench_workloads[i];
    return NULL;
}

size_t bench_arg_bytes(const bench_arg *arg) {
    return arg->count * (arg->type == HD_TYPE_U8 ? 1 : arg->type == HD_TYPE_F64 ? 8 : 4);
}

double bench_job_bytes(const bench_job *job) {
    double bytes = 0;
    for (size_t i = 0; i < job->arg_count; i++)
        bytes += (job->args[i].is_updated ? 2 : 1) * (double)bench_arg_bytes(&job->args[i]);
    return bytes;
}

bench_job bench_job_make(const bench_workload *workload, int32_t size) {
    bench_job job = {.workload = workload};
    workload->describe(&job, size);
    bench_value values[BENCH_MAX_ARGS];
    for (size_t i = 0; i < job.arg_count; i++) {
        const bench_arg *arg = &job.args[i];
        values[i] = arg->value;
        if (arg->expected)
            values[i].buffer = memcpy(arg->expected, arg->value.buffer, bench_arg_bytes(arg));
    }
    if (workload->reference)
        workload->reference(values);
    return job;
}

void bench_job_free(bench_job *job) {
    for (size_t i = 0; i < job->arg_count; i++) {
        if (job->args[i].count > 0)
            free(job->args[i].value.buffer);
        free(job->args[i].expected);
    }
    *job = (bench_job){0};
}

static double element(hd_type_kind type, const void *data, size_t index) {
    switch (type) {
    case HD_TYPE_U8:
        return ((const uint8_t *)data)[index];
    case HD_TYPE_I32:
        return ((const int32_t *)data)[index];
    case HD_TYPE_U32:
        return ((const uint32_t *)data)[index];
    case HD_TYPE_F64:
        return ((const double *)data)[index];
    default:
        return ((const float *)data)[index];
    }
}

void bench_job_verify(const bench_job *job, size_t arg_index, const void *result, const char *peer) {
    const bench_workload *workload = job->workload;
    const bench_arg *arg = &job->args[arg_index];
    size_t wrong = 0, first = 0;
    for (size_t i = 0; i < arg->count; i++) {
        const double expected = element(arg->type, arg->expected, i);
        const bool is_close =
            fabs(element(arg->type, result, i) - expected) <= workload->tolerance * (1 + fabs(expected));
        if (!is_close && wrong++ == 0)
            first = i;
    }
    if ((double)wrong > workload->stray_share * (double)arg->count)
        bench_fail("%s on %s: %zu of %zu elements of argument %zu are wrong; element %zu is %.9g, not %.9g",
                   workload->name, peer, wrong, arg->count, arg_index, first,
                   element(arg->type, result, first), element(arg->type, arg->expected, first));
}
