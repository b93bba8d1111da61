#include "driver/sim/written.h"

#include "base/error.h"
#include "driver/host/transfer.h"

#include <stdlib.h>
#include <string.h>

typedef struct watched_job {
    hd_job job;
    uint8_t *to;
    const uint8_t *from; /* NULL if all of the source is written */
    hd_dim size, to_stride, from_stride;
    int64_t element_bytes;
    alignas(HD_JOB_ALIGNMENT) hd_job transfer[];
} watched_job;

hd_status hd_sim_watch_memory(hd_memory *memory) {
    memory->device = calloc(memory->size + 1, 1);
    memory->kind = HD_MEMORY_DEVICE;
    return memory->device ? HD_OK : HD_FAIL_MEMORY("the map of a buffer's written bytes");
}

static void run(hd_job *job, hd_runner *runner, int64_t first, int64_t count) {
    hd_job *transfer = ((watched_job *)job)->transfer;
    transfer->run(transfer, runner, first, count);
}

static void mark_row(const watched_job *self, int64_t y, int64_t z) {
    const int64_t bytes = self->element_bytes;
    const bool is_dense = self->to_stride.x == bytes && (!self->from || self->from_stride.x == bytes);
    const size_t run_bytes = (size_t)(is_dense ? self->size.x * bytes : bytes);
    for (int64_t x = 0; x < (is_dense ? 1 : self->size.x); x++) {
        uint8_t *to = self->to + x * self->to_stride.x + y * self->to_stride.y + z * self->to_stride.z;
        if (self->from)
            memcpy(to,
                   self->from + x * self->from_stride.x + y * self->from_stride.y + z * self->from_stride.z,
                   run_bytes);
        else
            memset(to, 1, run_bytes);
    }
}

static hd_status finish(hd_job *job, hd_bytes *message) {
    watched_job *self = (watched_job *)job;
    for (int64_t z = 0; z < self->size.z; z++)
        for (int64_t y = 0; y < self->size.y; y++)
            mark_row(self, y, z);
    return self->transfer->finish(self->transfer, message);
}

size_t hd_sim_measure_transfer(const hd_command *command) {
    return sizeof(watched_job) + hd_measure_transfer(command);
}

hd_status hd_sim_make_transfer(hd_job *job, const hd_command *command) {
    const hd_transfer *transfer = &command->transfer;
    uint8_t *to = hd_sim_written_map(transfer->to.memory);
    const uint8_t *from = hd_sim_written_map(transfer->from.memory);
    if (!to)
        return hd_make_transfer(job, command);
    watched_job *self = (watched_job *)job;
    *self = (watched_job){.to = to + transfer->to.offset,
                          .from = from ? from + transfer->from.offset : NULL,
                          .size = transfer->size,
                          .to_stride = transfer->to.stride,
                          .from_stride = transfer->from.stride,
                          .element_bytes = transfer->element_bytes};
    HD_TRY(hd_make_transfer(self->transfer, command));
    self->job = (hd_job){run, finish, self->transfer->tiles, self->transfer->tile_cost, NULL};
    return HD_OK;
}
