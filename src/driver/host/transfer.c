#include "driver/host/transfer.h"

#include "base/error.h"
#include "driver/copy.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_INLINE_ELEMENT = HD_MAX_ARGUMENT_BYTES };

typedef struct transfer_job {
    hd_job job;
    hd_copy_plan plan;
    uint8_t *large_element; /* owned */
    uint8_t element[];
} transfer_job;

static void run(hd_job *job, hd_runner *runner, int64_t first, int64_t count) {
    (void)runner;
    hd_run_copy(&((const transfer_job *)job)->plan, first, count);
}

static hd_status finish(hd_job *job, hd_bytes *message) {
    (void)message;
    free(((transfer_job *)job)->large_element);
    return HD_OK;
}

size_t hd_measure_transfer(const hd_command *command) {
    const uint32_t bytes = command->transfer.element_bytes;
    return sizeof(transfer_job) +
           (command->kind == HD_COMMAND_FILL && bytes <= LARGEST_INLINE_ELEMENT ? bytes : 0);
}

hd_status hd_make_transfer(hd_job *job, const hd_command *command) {
    transfer_job *self = (transfer_job *)job;
    const uint32_t bytes = command->transfer.element_bytes;
    hd_plan_copy(&self->plan, &command->transfer, command->kind == HD_COMMAND_FILL);
    *job = (hd_job){run, finish, self->plan.tiles, self->plan.tile_cost, NULL};
    self->large_element = NULL;
    if (command->kind != HD_COMMAND_FILL)
        return HD_OK;
    uint8_t *element = self->element;
    if (bytes > LARGEST_INLINE_ELEMENT)
        element = self->large_element = malloc(bytes);
    if (!element)
        return HD_FAIL_MEMORY("a fill's element");
    self->plan.from = memcpy(element, self->plan.from, bytes);
    return HD_OK;
}
