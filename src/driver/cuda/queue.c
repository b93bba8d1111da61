#include "driver/cuda/queue.h"

#include "base/environment.h"
#include "driver/cuda/code.h"
#include "driver/cuda/launch.h"
#include "driver/cuda/transfer.h"
#include "driver/fault.h"

enum { CHECKPOINT_INTERVAL = 256 };

typedef struct cuda_queue {
    hd_cuda_device *device;
    cu_stream stream;
    bool owns_stream;
    hd_cuda_fault_slot *faults;
    _Atomic hd_ticket submitted, completed;
    atomic_bool has_printed;

    /* Only `submit` uses these. The ticket is zero while the event marks nothing new. */
    cu_event checkpoint;
    hd_ticket checkpoint_ticket;

    hd_mutex lock; /* for raising `completed`, and for the fault */
    hd_pending_fault fault;
} cuda_queue;

typedef struct cuda_marker {
    cuda_queue *queue;
    cu_event event;
    hd_ticket ticket;
} cuda_marker;

/* ---- Lifetime ---- */

static hd_status check_foreign_stream(hd_cuda_device *device, const hd_native_stream *native) {
    const uintptr_t number = (uintptr_t)native->handle;
    if (number == CU_PER_THREAD_STREAM_HANDLE)
        return HD_FAIL(
            HD_ERR_ARGUMENT,
            "the per-thread default stream cannot be adopted, as it is another one in each thread");
    if (number <= CU_LEGACY_STREAM_HANDLE)
        return native->origin == HD_STREAM_BORROWED
                   ? HD_OK
                   : HD_FAIL(HD_ERR_ARGUMENT, "the legacy default stream can be borrowed, but not owned");
    cu_context context = NULL;
    HD_TRY(CU_CALL(device, cuStreamGetCtx, native->handle, &context));
    if (context != device->context)
        return HD_FAIL(HD_ERR_ARGUMENT, "the stream is not of the primary context of %s",
                       device->info.selector);
    return HD_OK;
}

/* The stream comes last, so that a failure leaves an adopted one to its owner. */
static hd_status equip(cuda_queue *queue, const hd_native_stream *native) {
    hd_cuda_device *device = queue->device;
    cu_stream stream = native->handle;
    HD_TRY(hd_cuda_take_fault_slot(device, &queue->faults));
    if (native->origin == HD_STREAM_NON_BLOCKING || native->origin == HD_STREAM_BLOCKING)
        HD_TRY(CU_CALL(device, cuStreamCreate, &stream,
                       native->origin == HD_STREAM_BLOCKING ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING));
    else
        HD_TRY(check_foreign_stream(device, native));
    queue->stream = stream;
    queue->owns_stream = native->origin != HD_STREAM_BORROWED;
    return HD_OK;
}

hd_status hd_cuda_queue_open_native(void *device, const hd_native_stream *native, void **queue) {
    cuda_queue *made = malloc(sizeof *made);
    if (!made)
        return HD_FAIL_MEMORY("the stream");
    *made = (cuda_queue){.device = device, .lock = PTHREAD_MUTEX_INITIALIZER};
    hd_status status = hd_cuda_enter(device);
    if (status == HD_OK)
        status = hd_cuda_leave(device, equip(made, native));
    if (status == HD_OK)
        *queue = made;
    else
        hd_cuda_queue_close(made);
    return status;
}

hd_status hd_cuda_queue_open(void *device, void **queue) {
    return hd_cuda_queue_open_native(device, &(hd_native_stream){.origin = HD_STREAM_NON_BLOCKING}, queue);
}

static void flush_output(const cuda_queue *queue) {
    if (atomic_load_explicit(&queue->has_printed, memory_order_relaxed))
        hd_output_flush();
}

static void destroy_handles(const cuda_queue *queue) {
    hd_cuda_device *device = queue->device;
    if (queue->checkpoint)
        hd_cuda_note(device, hd_cu.cuEventDestroy(queue->checkpoint));
    if (!queue->owns_stream)
        return;
    /* Its work is complete, but only a wait makes the driver write what that work printed. */
    if (atomic_load(&queue->has_printed))
        hd_cuda_note(device, hd_cu.cuStreamSynchronize(queue->stream));
    flush_output(queue);
    hd_cuda_note(device, hd_cu.cuStreamDestroy(queue->stream));
}

void hd_cuda_queue_close(void *queue) {
    cuda_queue *self = queue;
    if ((self->owns_stream || self->checkpoint) && hd_cuda_enter_quietly(self->device)) {
        destroy_handles(self);
        hd_cuda_leave(self->device, HD_OK);
    }
    if (self->faults)
        hd_cuda_return_fault_slot(self->device, self->faults);
    hd_bytes_free(&self->fault.message);
    free(self);
}

struct CUstream_st *hd_cuda_queue_handle(void *queue) {
    return ((cuda_queue *)queue)->stream;
}

/* ---- Progress ---- */

/* A fault is put into words first, while the runtime still holds its kernel. */
static void complete_up_to(cuda_queue *queue, hd_ticket ticket) {
    hd_lock(&queue->lock);
    if (ticket > atomic_load(&queue->completed)) {
        const bool is_first = queue->fault.ticket == 0, is_idle = ticket == atomic_load(&queue->submitted);
        const hd_ticket failed = hd_cuda_collect_fault(queue->device, queue->faults, ticket, is_idle,
                                                       is_first ? &queue->fault.message : NULL);
        if (is_first)
            queue->fault.ticket = failed;
        atomic_store(&queue->completed, ticket);
    }
    hd_unlock(&queue->lock);
}

hd_ticket hd_cuda_queue_poll(void *queue) {
    const cuda_queue *self = queue;
    const bool is_lost = atomic_load_explicit(&self->device->loss, memory_order_relaxed) != CU_SUCCESS;
    return atomic_load_explicit(is_lost ? &self->submitted : &self->completed, memory_order_acquire);
}

void hd_cuda_queue_refresh(void *queue) {
    cuda_queue *self = queue;
    const hd_ticket last = atomic_load(&self->submitted);
    if (hd_cuda_queue_poll(self) >= last || !hd_cuda_enter_quietly(self->device))
        return;
    if (hd_cuda_note(self->device, hd_cu.cuStreamQuery(self->stream)))
        complete_up_to(self, last);
    hd_cuda_leave(self->device, HD_OK);
}

/* Waits for the event, or without one for the whole stream. If that fails, work may still be using memory
 * that the caller is about to take back, so any failure loses the device. */
static hd_status synchronize(cuda_queue *queue, cu_event event, hd_ticket covered) {
    hd_cuda_device *device = queue->device;
    HD_TRY(hd_cuda_check(device));
    cu_result result = hd_cu.cuCtxPushCurrent(device->context);
    if (result == CU_SUCCESS) {
        result = event ? hd_cu.cuEventSynchronize(event) : hd_cu.cuStreamSynchronize(queue->stream);
        hd_cuda_leave(device, HD_OK);
    }
    flush_output(queue);
    if (result != CU_SUCCESS)
        return hd_cuda_lose(device, result);
    complete_up_to(queue, covered);
    return HD_OK;
}

/* It asks the driver even if the ticket is complete, since others may have queued work on the handle. */
hd_status hd_cuda_queue_wait(void *queue, hd_ticket ticket) {
    cuda_queue *self = queue;
    (void)ticket;
    return synchronize(self, NULL, atomic_load(&self->submitted));
}

hd_status hd_cuda_queue_take_fault(void *queue, hd_ticket ticket) {
    cuda_queue *self = queue;
    hd_lock(&self->lock);
    const hd_status status = hd_take_pending_fault(&self->fault, ticket);
    hd_unlock(&self->lock);
    return status;
}

/* ---- Markers ---- */

static hd_status record_marker(cuda_queue *queue, hd_ticket ticket, void **marker) {
    hd_cuda_device *device = queue->device;
    cu_event event = NULL;
    HD_TRY(CU_CALL(device, cuEventCreate, &event, device->event_flags));
    cuda_marker *made = malloc(sizeof *made);
    const hd_status status =
        made ? CU_CALL(device, cuEventRecord, event, queue->stream) : HD_FAIL_MEMORY("the event");
    if (!made || status != HD_OK) {
        hd_cuda_note(device, hd_cu.cuEventDestroy(event));
        free(made);
        return status;
    }
    *made = (cuda_marker){queue, event, ticket};
    *marker = made;
    return HD_OK;
}

hd_status hd_cuda_marker_await(void *marker, bool blocks) {
    const cuda_marker *self = marker;
    hd_cuda_device *device = self->queue->device;
    if (blocks)
        return synchronize(self->queue, self->event, self->ticket);
    HD_TRY(hd_cuda_enter(device));
    const cu_result result = hd_cu.cuEventQuery(self->event);
    if (result == CU_SUCCESS)
        complete_up_to(self->queue, self->ticket);
    return hd_cuda_leave(
        device, result == CU_ERROR_NOT_READY ? HD_OK : hd_cuda_status(device, "cuEventQuery", result));
}

hd_status hd_cuda_marker_elapsed(const void *from, const void *to, double *seconds) {
    const cuda_marker *first = from, *second = to;
    hd_cuda_device *device = first->queue->device;
    /* The driver does not promise a negative time for events in the wrong order. */
    const bool is_reversed = first->queue == second->queue && first->ticket > second->ticket;
    float milliseconds = 0;
    HD_TRY(hd_cuda_enter(device));
    HD_TRY(hd_cuda_leave(device, CU_CALL(device, cuEventElapsedTime, &milliseconds,
                                         (is_reversed ? second : first)->event,
                                         (is_reversed ? first : second)->event)));
    *seconds = (is_reversed ? -milliseconds : milliseconds) / 1e3;
    return HD_OK;
}

void hd_cuda_marker_free(void *marker) {
    cuda_marker *self = marker;
    hd_cuda_device *device = self->queue->device;
    if (hd_cuda_enter_quietly(device)) {
        hd_cuda_note(device, hd_cu.cuEventDestroy(self->event));
        hd_cuda_leave(device, HD_OK);
    }
    free(self);
}

/* ---- Submitting ---- */

/* Lets a program that never waits get back what its work held. A failure only puts that off. */
static void pass_checkpoint(cuda_queue *queue, hd_ticket ticket) {
    hd_cuda_device *device = queue->device;
    cu_event event = queue->checkpoint;
    if (!event && !hd_cuda_note(device, hd_cu.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING)))
        return;
    queue->checkpoint = event;
    if (queue->checkpoint_ticket > atomic_load(&queue->completed)) {
        if (!hd_cuda_note(device, hd_cu.cuEventQuery(event)))
            return;
        complete_up_to(queue, queue->checkpoint_ticket);
    }
    queue->checkpoint_ticket = hd_cuda_note(device, hd_cu.cuEventRecord(event, queue->stream)) ? ticket : 0;
}

static hd_status enqueue(cuda_queue *queue, const hd_command *command, hd_ticket ticket) {
    hd_cuda_device *device = queue->device;
    switch (command->kind) {
    case HD_COMMAND_LAUNCH:
        if (((const hd_cuda_code *)command->launch.code)->source.signature->prints)
            atomic_store_explicit(&queue->has_printed, true, memory_order_relaxed);
        return hd_cuda_launch(device, queue->stream, &command->launch, queue->faults, ticket);
    case HD_COMMAND_COPY:
        return hd_cuda_copy(device, queue->stream, &command->transfer);
    case HD_COMMAND_FILL:
        return hd_cuda_fill(device, queue->stream, &command->transfer);
    case HD_COMMAND_MARK:
        return record_marker(queue, ticket, command->mark);
    case HD_COMMAND_AFTER:
        break;
    }
    const cuda_marker *marker = command->after;
    HD_TRY(hd_cuda_check(marker->queue->device));
    return CU_CALL(device, cuStreamWaitEvent, queue->stream, marker->event, 0);
}

/* A launch that is past a limit fails at its first grid. */
static bool may_be_partly_queued(const hd_command *command, hd_status failure) {
    return command->kind == HD_COMMAND_COPY || command->kind == HD_COMMAND_FILL ||
           (command->kind == HD_COMMAND_LAUNCH && failure != HD_ERR_UNSUPPORTED);
}

hd_status hd_cuda_queue_submit(void *queue, const hd_command *command, hd_ticket *ticket) {
    cuda_queue *self = queue;
    const hd_ticket next = atomic_load_explicit(&self->submitted, memory_order_relaxed) + 1;
    HD_TRY(hd_cuda_enter(self->device));
    hd_status status = enqueue(self, command, next);
    if (status == HD_OK) {
        atomic_store_explicit(&self->submitted, next, memory_order_release);
        *ticket = next;
        if (next % CHECKPOINT_INTERVAL == 0)
            pass_checkpoint(self, next);
    } else if (may_be_partly_queued(command, status)) {
        /* Nothing holds what that part uses, so it has to run now. */
        atomic_store(&self->submitted, next);
        status = synchronize(self, NULL, next) == HD_OK ? status : HD_ERR_DEVICE_LOST;
    }
    return hd_cuda_leave(self->device, status);
}
