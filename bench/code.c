/* What ptxas makes of Heddle's PTX and of nvcc's, from the same source. It needs the toolkit, and no card. */
#include "measure.h"
#include "support.h"
#include "toolkit.h"

#include <heddle/heddle.h>

#include <elf.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ARCH "sm_90"
#define LARGEST_RATIO 1.15

typedef struct code_cost {
    long registers, spill_bytes, stack_bytes, code_bytes;
} code_cost;

/* ---- Reading ptxas's output ---- */

/* Adds up the numbers that stand before `unit`. The report has one for each function. */
static long sum_reported(const char *report, const char *unit) {
    const char *found = strstr(report, unit);
    if (!found)
        bench_fail("ptxas did not report any%s:\n%s", unit, report);
    long sum = 0;
    for (; found; found = strstr(found + 1, unit)) {
        const char *number = found;
        while (number > report && number[-1] >= '0' && number[-1] <= '9')
            number--;
        sum += strtol(number, NULL, 10);
    }
    return sum;
}

static void read_cubin(const hd_bytes *cubin, uint64_t offset, void *to, size_t size) {
    if (offset > cubin->size || size > cubin->size - offset)
        bench_fail("ptxas wrote a cubin that is cut short");
    memcpy(to, cubin->data + offset, size);
}

/* ptxas pads each function with up to 240 bytes of NOPs, which would hide a difference in a short kernel. */
static uint64_t size_without_padding(const hd_bytes *cubin, const Elf64_Shdr *section) {
    enum { INSTRUCTION_BYTES = 16, NOP_FIRST_WORD = 0x7918 };
    uint64_t size = section->sh_size;
    for (; size >= INSTRUCTION_BYTES; size -= INSTRUCTION_BYTES) {
        uint64_t word;
        read_cubin(cubin, section->sh_offset + size - INSTRUCTION_BYTES, &word, sizeof word);
        if (word != NOP_FIRST_WORD)
            break;
    }
    return size;
}

static long count_code_bytes(const hd_bytes *cubin) {
    Elf64_Ehdr header;
    read_cubin(cubin, 0, &header, sizeof header);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
        bench_fail("ptxas wrote a cubin that is not 64-bit ELF");
    uint64_t bytes = 0;
    for (uint64_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section;
        read_cubin(cubin, header.e_shoff + i * header.e_shentsize, &section, sizeof section);
        if (section.sh_flags & SHF_EXECINSTR)
            bytes += size_without_padding(cubin, &section);
    }
    if (bytes == 0)
        bench_fail("ptxas wrote a cubin with no code");
    return (long)bytes;
}

static code_cost assemble(const char *ptx) {
    hd_bytes report = {0}, cubin = bench_run_ptxas(ptx, ARCH, &report);
    const char *text = hd_bytes_text(&report);
    const code_cost cost = {.registers = sum_reported(text, " registers"),
                            .spill_bytes = sum_reported(text, " bytes spill"),
                            .stack_bytes = sum_reported(text, " bytes stack frame"),
                            .code_bytes = count_code_bytes(&cubin)};
    hd_bytes_free(&cubin);
    hd_bytes_free(&report);
    return cost;
}

/* ---- The two compilers ---- */

/* The group size is the one that the kernel is timed with, since a launch compiles for its own. */
static code_cost heddle_cost(hd_context *context, const bench_workload *workload, const char *index_type) {
    bench_job job = bench_job_make(workload, workload->small_size);
    hd_program *program = bench_create_program(context, workload->name, index_type);
    const hd_emit_desc desc = {
        .archs = (const char *const[]){ARCH, NULL}, .group = job.group, .format = HD_EMIT_PTX};
    hd_blob *ptx;
    HD_CHECK(hd_program_emit(program, &desc, &ptx));
    const code_cost cost = assemble(hd_blob_data(ptx));
    HD_RELEASE(ptx, program);
    bench_job_free(&job);
    return cost;
}

static code_cost nvcc_cost(const bench_workload *workload, const char *index_type) {
    hd_bytes ptx = bench_run_nvcc(workload->name, index_type, ARCH, BENCH_NVCC_PTX);
    const code_cost cost = assemble(hd_bytes_text(&ptx));
    hd_bytes_free(&ptx);
    return cost;
}

/* ---- The table ---- */

static void compare(hd_context *context, const bench_workload *const *chosen, size_t count,
                    const char *index_type) {
    printf("\n%-16s%21s%16s%16s%23s\n", index_type, "registers", "spill bytes", "stack bytes", "code bytes");
    printf("%16s%7s%7s%7s%9s%7s%9s%7s%9s%7s%7s\n", "", "Heddle", "nvcc", "ratio", "Heddle", "nvcc", "Heddle",
           "nvcc", "Heddle", "nvcc", "ratio");
    double register_mean = 1, code_mean = 1;
    bool has_own_spills = false;
    for (size_t i = 0; i < count; i++) {
        const code_cost heddle = heddle_cost(context, chosen[i], index_type);
        const code_cost nvcc = nvcc_cost(chosen[i], index_type);
        const double register_ratio = (double)heddle.registers / (double)nvcc.registers;
        const double code_ratio = (double)heddle.code_bytes / (double)nvcc.code_bytes;
        printf("%-16s%7ld%7ld%7.2f%9ld%7ld%9ld%7ld%9ld%7ld%7.2f\n", chosen[i]->name, heddle.registers,
               nvcc.registers, register_ratio, heddle.spill_bytes, nvcc.spill_bytes, heddle.stack_bytes,
               nvcc.stack_bytes, heddle.code_bytes, nvcc.code_bytes, code_ratio);
        fflush(stdout);
        register_mean *= pow(register_ratio, 1.0 / (double)count);
        code_mean *= pow(code_ratio, 1.0 / (double)count);
        has_own_spills = has_own_spills || (heddle.spill_bytes > 0 && nvcc.spill_bytes == 0) ||
                         (heddle.stack_bytes > 0 && nvcc.stack_bytes == 0);
    }
    printf("%-16s%21.3f%55.3f\n", "geometric mean", register_mean, code_mean);
    if (count < bench_workload_count)
        return;
    bench_print_target(!has_own_spills, "no spills or stack where nvcc has none");
    bench_print_target(register_mean <= LARGEST_RATIO, "registers within %.2f times nvcc's", LARGEST_RATIO);
    bench_print_target(code_mean <= LARGEST_RATIO, "code size within %.2f times nvcc's", LARGEST_RATIO);
}

void bench_measure_code(const bench_workload *const *chosen, size_t count) {
    if (!bench_has_toolkit()) {
        puts("\nGPU code is not compared: it needs the CUDA toolkit's nvcc and ptxas,\n"
             "which were sought " BENCH_TOOLKIT_PLACES ".");
        return;
    }
    char *version = bench_nvcc_version();
    printf("\nGPU code for %s after ptxas, against nvcc %s -O3 on the same source, by index type\n", ARCH,
           version);
    free(version);
    hd_context *context;
    HD_CHECK(hd_context_create(NULL, &context));
    compare(context, chosen, count, "int");
    compare(context, chosen, count, "int64_t");
    HD_RELEASE(context);
}
