/* heddle-bench. docs/benchmarks.md gives the method. */
#include "measure.h"
#include "support.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_ROUNDS = 9, BRIEF_ROUNDS = 2, MOST_ROUNDS = 1000, WRONG_USAGE = 2 };

static _Noreturn void exit_with_usage(int status) {
    FILE *stream = status == EXIT_SUCCESS ? stdout : stderr;
    fputs("usage: ./dev bench [--device SELECTOR] [--rounds N] [--small] [PART...]\n"
          "\n"
          "  --device SELECTOR  Heddle's device (default: cpu); cuda is timed against nvcc, and opencl\n"
          "                     against hand-written OpenCL C\n"
          "  --rounds N         take the best of N rounds (default: 9)\n"
          "  --small            only verify results, on small inputs\n"
          "\n"
          "Without a PART, all of them run:\n ",
          stream);
    for (size_t i = 0; i < bench_workload_count; i++)
        fprintf(stream, " %s", bench_workloads[i]->name);
    fputs("\n  launch cold warm jobs memory sim\n"
          "These two take all kernels or the named ones, and nothing else runs with them:\n"
          "  opencl  the opencl device against hand-written OpenCL C, on each runtime for the processor\n"
          "  code    GPU code against nvcc's\n",
          stream);
    exit(status);
}

static bench_plan parse_flags(int argc, char **argv) {
    static const struct option flags[] = {{"device", required_argument, NULL, 'd'},
                                          {"rounds", required_argument, NULL, 'r'},
                                          {"small", no_argument, NULL, 's'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    bench_plan plan = {.selector = "cpu"};
    for (int flag; (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;) {
        if (flag == 'd') {
            plan.selector = optarg;
        } else if (flag == 's') {
            plan.is_small = true;
        } else if (flag == 'r') {
            char *end;
            const long rounds = strtol(optarg, &end, 10);
            if (*end || rounds < 1 || rounds > MOST_ROUNDS) {
                fprintf(stderr, "heddle-bench: --rounds takes 1 to %d, not '%s'\n", MOST_ROUNDS, optarg);
                exit(WRONG_USAGE);
            }
            plan.rounds = (int)rounds;
        } else {
            exit_with_usage(flag == 'h' ? EXIT_SUCCESS : WRONG_USAGE);
        }
    }
    if (plan.rounds == 0)
        plan.rounds = plan.is_small ? 1 : DEFAULT_ROUNDS;
    return plan;
}

static bool is_for_the_cpu(const char *part) {
    return strcmp(part, "cold") == 0 || strcmp(part, "warm") == 0 || strcmp(part, "jobs") == 0 ||
           strcmp(part, "memory") == 0 || strcmp(part, "sim") == 0;
}

static void check_parts(char *const *parts) {
    for (; *parts; parts++) {
        if (!bench_find_workload(*parts) && strcmp(*parts, "launch") != 0 && !is_for_the_cpu(*parts) &&
            strcmp(*parts, "opencl") != 0 && strcmp(*parts, "code") != 0) {
            fprintf(stderr, "heddle-bench: unknown part '%s'\n", *parts);
            exit_with_usage(WRONG_USAGE);
        }
    }
}

static bool is_chosen(char *const *parts, const char *name) {
    for (char *const *part = parts; *part; part++)
        if (strcmp(*part, name) == 0)
            return true;
    return !*parts;
}

static void print_setting(const bench_plan *plan, const bench_peers *peers) {
    char *model = bench_proc_field("/proc/cpuinfo", "model name");
    char *family = bench_proc_field("/proc/cpuinfo", "cpu family");
    printf("%-10s %s (family %s)\n", "Processor", model, family);
    free(family);
    free(model);
    for (size_t i = 0; i < peers->count; i++)
        printf("%-10s %s\n", peers->items[i].name, peers->items[i].description);
    if (!bench_find_peer(peers, BENCH_POCL))
        printf("%-10s %s\n", "Lacking", "PoCL, against which the targets are set (Debian: pocl-opencl-icd)");
    if (!bench_find_peer(peers, BENCH_INTEL))
        printf("%-10s %s\n", "Lacking", "Intel's OpenCL CPU runtime");
    printf(
        "Best of %d interleaved rounds. Ratios take Heddle's slower index type and the peer's faster one.\n",
        plan->rounds);
    if (plan->is_small)
        puts("The inputs are small, so the times mean nothing.");
}

/* The workloads that are named, or all of them for an empty list. The caller frees the array. */
static const bench_workload **choose_workloads(char *const *parts, size_t *count) {
    const bench_workload **chosen = bench_allocate(bench_workload_count, sizeof(bench_workload *));
    *count = 0;
    for (size_t i = 0; i < bench_workload_count; i++)
        if (is_chosen(parts, bench_workloads[i]->name))
            chosen[(*count)++] = bench_workloads[i];
    return chosen;
}

static void measure_processor(const bench_plan *plan, bench_peers *peers, char *const *parts) {
    bench_open_opencl(peers);
    bench_open_openmp(peers);
    print_setting(plan, peers);

    size_t count;
    const bench_workload **chosen = choose_workloads(parts, &count);
    if (count > 0)
        bench_measure_kernels(plan, peers, chosen, count);
    free(chosen);
    if (is_chosen(parts, "launch"))
        bench_measure_launches(plan, peers);
    if (is_chosen(parts, "cold"))
        bench_measure_cold_starts(plan, peers);
    if (is_chosen(parts, "warm"))
        bench_measure_warm_starts(plan, peers);
    if (is_chosen(parts, "jobs"))
        bench_measure_compile_jobs(plan);
    if (is_chosen(parts, "memory"))
        bench_measure_memory(plan);
    if (is_chosen(parts, "sim"))
        bench_measure_simulator(plan);
}

static void measure_card(bench_plan plan, bench_peers *peers, char *const *parts) {
    for (char *const *part = parts; *part; part++)
        if (is_for_the_cpu(*part))
            bench_fail("the part %s is for the cpu device", *part);
    bench_open_card(&plan, peers);

    size_t count;
    const bench_workload **chosen = choose_workloads(parts, &count);
    if (count > 0)
        bench_measure_card_kernels(&plan, peers, chosen, count);
    free(chosen);
    if (is_chosen(parts, "launch"))
        bench_measure_card_launches(&plan, peers);
    bench_close_nvcc();
}

/* Those that are named, or else all. The caller frees the array. */
static const bench_workload **choose_some_workloads(char *const *parts, size_t *count) {
    const bench_workload **chosen = choose_workloads(parts, count);
    if (*count > 0)
        return chosen;
    free(chosen);
    return choose_workloads((char *const[]){NULL}, count);
}

static void measure_times(const bench_plan *plan, char *const *parts) {
    static bench_peers peers;
    bench_open_heddle(&peers, plan->selector);
    hd_device *device = peers.items[0].state;
    hd_device_info info;
    HD_CHECK(hd_device_get_info(device, &info));
    if (strcmp(info.kind, "cuda") == 0)
        measure_card(*plan, &peers, parts);
    else
        measure_processor(plan, &peers, parts);
    HD_RELEASE(device);
}

static void measure(const bench_plan *plan, char *const *parts) {
    size_t count;
    const bench_workload **chosen = choose_some_workloads(parts, &count);
    if (strncmp(plan->selector, "opencl", strlen("opencl")) == 0) {
        bench_measure_opencl(plan, plan->selector, chosen, count);
    } else if (!*parts) {
        measure_times(plan, parts);
        /* A round on PoCL takes ten seconds. */
        bench_plan brief = *plan;
        brief.rounds = plan->rounds < BRIEF_ROUNDS ? plan->rounds : BRIEF_ROUNDS;
        if (strncmp(plan->selector, "cpu", strlen("cpu")) == 0)
            bench_measure_opencl_processors(&brief, chosen, count);
    } else if (is_chosen(parts, "opencl")) {
        bench_measure_opencl_processors(plan, chosen, count);
    } else if (!is_chosen(parts, "code")) {
        measure_times(plan, parts);
    }
    if (is_chosen(parts, "code"))
        bench_measure_code(chosen, count);
    free(chosen);
}

int main(int argc, char **argv) {
    if (argc == 8 && strcmp(argv[1], BENCH_START_CHILD) == 0) {
        bench_start_child(argv + 2);
    } else if (argc == 4 && strcmp(argv[1], BENCH_MEMORY_CHILD) == 0) {
        bench_memory_child(argv + 2);
    } else if (argc == 6 && strcmp(argv[1], BENCH_SIMULATOR_CHILD) == 0) {
        bench_simulator_child(argv + 2);
    } else {
        const bench_plan plan = parse_flags(argc, argv);
        check_parts(argv + optind);
        measure(&plan, argv + optind);
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        bench_fail("cannot write standard output");
    return EXIT_SUCCESS;
}
