/* Two devices, of any kinds, each count the Collatz steps of half the numbers. The first finds the record.
 *
 *     heddle-example-two_devices [COUNT [FIRST_DEVICE [SECOND_DEVICE]]]
 *
 * Shows: one program on two devices, a copy between them, and an event that orders their streams. */
#include "../example.h"
#include "collatz.h"

#include <heddle/heddle.h>

typedef struct worker {
    hd_device *device;
    hd_stream *stream;
    hd_kernel *count_steps;
} worker;

/* A program belongs to the context, and is parsed once. Kernels and buffers belong to one device. */
static worker open_worker(hd_context *context, hd_program *program, const char *selector) {
    worker result;
    hd_device_info info;
    HD_CHECK(hd_device_open(context, selector, &result.device));
    HD_CHECK(hd_kernel_load(result.device, program, "count_steps", &result.count_steps));
    HD_CHECK(hd_device_get_info(result.device, &info));
    printf("Opened %s, %s.\n", info.selector, info.name);
    result.stream = hd_device_stream(result.device);
    return result;
}

int main(int argc, char **argv) {
    const int count = number_argument(argc, argv, 1, "COUNT", 1000000, 1 << 30), half = count / 2;
    hd_context *context;
    hd_program *program;
    HD_CHECK(hd_context_create(NULL, &context));
    HD_CHECK(hd_program_create(context, &(hd_program_desc){.path = KERNEL_FILE}, &program));
    const worker first = open_worker(context, program, argc > 2 ? argv[2] : NULL);
    const worker second = open_worker(context, program, argc > 3 ? argv[3] : "cpu");

    hd_kernel *find_most;
    hd_view all, upper_half, most;
    HD_CHECK(hd_kernel_load(first.device, program, "find_most", &find_most));
    HD_CHECK(hd_alloc(first.device, HD_TYPE(int32_t), HD_DIM(count), &all));
    HD_CHECK(hd_alloc(first.device, HD_TYPE(int32_t), HD_DIM(1), &most));
    HD_CHECK(hd_alloc(second.device, HD_TYPE(int32_t), HD_DIM(count - half), &upper_half));

    /* A launch does not wait, so the two run side by side. */
    HD_CHECK(HD_LAUNCH(first.stream, first.count_steps, HD_RANGE(half), hd_slice(all, 0, 0, half), 1));
    HD_CHECK(HD_LAUNCH(second.stream, second.count_steps, HD_RANGE(count - half), upper_half, 1 + half));

    /* Only events order two streams. Without this one, the copy could start before its source is written. */
    hd_event *counted;
    HD_CHECK(hd_event_record(second.stream, &counted));
    HD_CHECK(hd_stream_after(first.stream, counted));
    HD_CHECK(hd_copy(first.stream, hd_slice(all, 0, half, count - half), upper_half));

    int32_t record, *steps = new_array(count, sizeof *steps);
    HD_CHECK(hd_fill(first.stream, most, &(int32_t){0}));
    HD_CHECK(HD_LAUNCH(first.stream, find_most, HD_RANGE(count), most, all));
    HD_CHECK(hd_download(first.stream, &record, sizeof record, most));
    HD_CHECK(hd_download(first.stream, steps, hd_view_bytes(all), all));
    HD_CHECK(hd_stream_wait(second.stream)); /* A kernel's fault is reported on its own stream. */
    HD_RELEASE(counted, all.buffer, upper_half.buffer, most.buffer, find_most);
    HD_RELEASE(first.count_steps, first.device, second.count_steps, second.device, program, context);

    bool is_right = true;
    int holder = 0;
    for (int i = 0; i < count; i++) {
        is_right &= steps[i] == steps_to_one((uint64_t)i + 1) && steps[i] <= record;
        if (!holder && steps[i] == record)
            holder = i + 1;
    }
    printf("Of the numbers up to %d, %d takes the most steps: %d.\n", count, holder, record);
    free(steps);
    return verdict(is_right && holder);
}
