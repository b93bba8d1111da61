/* What this computer has, and how much of it the process may use. */
#ifndef HD_BASE_MACHINE_H
#define HD_BASE_MACHINE_H

#include <stdint.h>

#ifndef __x86_64__
#error "Heddle's host library needs x86-64"
#endif

enum { HD_PROCESSOR_NAME_BYTES = 49 };

/* The processors that the affinity mask and the cgroup's quota leave to the process. At least one. */
uint32_t hd_processor_count(void);
void hd_processor_name(char name[HD_PROCESSOR_NAME_BYTES]);
/* The N of the highest x86-64-vN that the processor and the system support. */
uint32_t hd_processor_level(void);
uint64_t hd_memory_bytes(void);
/* What the system could hand out now without swapping. */
uint64_t hd_available_memory_bytes(void);
/* Of one core, or zero if it is not known. */
uint64_t hd_l2_cache_bytes(void);

/* A cheap, rough clock that ticks a few times a nanosecond. */
static inline uint64_t hd_ticks(void) {
    return __builtin_ia32_rdtsc();
}

#endif
