#include "base/machine.h"

#include "base/io.h"

#include <cpuid.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_PROCESSORS = 8192, MAX_FILE_BYTES = 1 << 16 };

/* Reads the one or two numbers that a cgroup's file starts with. What is missing, or "max", is zero. */
static void read_numbers(const char *root, const char *group, const char *file, long long numbers[2]) {
    char path[PATH_MAX];
    hd_bytes text = {0};
    numbers[0] = numbers[1] = 0;
    const int length = snprintf(path, sizeof path, "%s%s/%s", root, group, file);
    if (length > 0 && length < PATH_MAX && hd_read_file(path, MAX_FILE_BYTES, &text) == 0) {
        char *rest = NULL;
        numbers[0] = strtoll(hd_bytes_text(&text), &rest, 10);
        numbers[1] = strtoll(rest, NULL, 10);
    }
    hd_bytes_free(&text);
}

/* Lowers `count` to the quota of a cgroup and of each one above it. Cuts `group` short as it climbs. */
static long long within_quotas(long long count, char *group, bool is_version_2) {
    for (;;) {
        long long quota[2], period[2];
        if (is_version_2) {
            read_numbers("/sys/fs/cgroup", group, "cpu.max", quota);
            period[0] = quota[1];
        } else {
            read_numbers("/sys/fs/cgroup/cpu", group, "cpu.cfs_quota_us", quota);
            read_numbers("/sys/fs/cgroup/cpu", group, "cpu.cfs_period_us", period);
        }
        if (quota[0] > 0 && period[0] > 0 && (quota[0] - 1) / period[0] < count)
            count = (quota[0] - 1) / period[0] + 1;
        char *slash = strrchr(group, '/');
        if (!slash)
            return count;
        *slash = '\0';
    }
}

/* Each line of /proc/self/cgroup is "ID:CONTROLLERS:PATH", with no controllers in version 2. */
static long long within_cgroups(long long count) {
    hd_bytes text = {0};
    if (hd_read_file("/proc/self/cgroup", MAX_FILE_BYTES, &text) == 0) {
        for (char *rest = (char *)text.data, *line; (line = strsep(&rest, "\n"));) {
            strsep(&line, ":");
            char *controllers = strsep(&line, ":");
            for (const char *name; line && (name = strsep(&controllers, ","));)
                if (*name == '\0' || strcmp(name, "cpu") == 0)
                    count = within_quotas(count, line, *name == '\0');
        }
    }
    hd_bytes_free(&text);
    return count;
}

uint32_t hd_processor_count(void) {
    cpu_set_t mask[MAX_PROCESSORS / CPU_SETSIZE];
    const long long count = sched_getaffinity(0, sizeof mask, mask) == 0 ? CPU_COUNT_S(sizeof mask, mask)
                                                                         : sysconf(_SC_NPROCESSORS_ONLN);
    return count > 1 ? (uint32_t)within_cgroups(count) : 1;
}

void hd_processor_name(char name[HD_PROCESSOR_NAME_BYTES]) {
    unsigned words[13] = {0};
    for (size_t i = 0; i < 3; i++)
        __get_cpuid(0x80000002U + (unsigned)i, &words[4 * i], &words[4 * i + 1], &words[4 * i + 2],
                    &words[4 * i + 3]);
    const char *brand = (const char *)words;
    brand += strspn(brand, " ");
    size_t length = strlen(brand);
    while (length > 0 && brand[length - 1] == ' ')
        length--;
    if (length > 0)
        (void)snprintf(name, HD_PROCESSOR_NAME_BYTES, "%.*s", (int)length, brand);
    else
        (void)snprintf(name, HD_PROCESSOR_NAME_BYTES, "x86-64 processor");
}

uint32_t hd_processor_level(void) {
    __builtin_cpu_init();
    if (__builtin_cpu_supports("x86-64-v4"))
        return 4;
    if (__builtin_cpu_supports("x86-64-v3"))
        return 3;
    return __builtin_cpu_supports("x86-64-v2") ? 2 : 1;
}

uint64_t hd_memory_bytes(void) {
    const long pages = sysconf(_SC_PHYS_PAGES);
    return pages > 0 ? (uint64_t)pages * (uint64_t)sysconf(_SC_PAGESIZE) : 0;
}

uint64_t hd_available_memory_bytes(void) {
    static const char key[] = "MemAvailable:";
    hd_bytes text = {0};
    const char *line =
        hd_read_file("/proc/meminfo", MAX_FILE_BYTES, &text) == 0 ? strstr(hd_bytes_text(&text), key) : NULL;
    const long long kibibytes = line ? strtoll(line + sizeof key - 1, NULL, 10)
                                     : sysconf(_SC_AVPHYS_PAGES) * (sysconf(_SC_PAGESIZE) / 1024);
    hd_bytes_free(&text);
    return kibibytes > 0 ? (uint64_t)kibibytes * 1024 : 0;
}

uint64_t hd_l2_cache_bytes(void) {
    const long bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
    return bytes > 0 ? (uint64_t)bytes : 0;
}
