/* A run of a queue's commands that completes as one.
 *
 * OpenCL shows the host no memory of the device while commands run. So a batch has an output buffer of its
 * own, and is sealed by commands that fetch and clear the queue's fault record, and by a marker. */
#ifndef HD_DRIVER_OPENCL_BATCH_H
#define HD_DRIVER_OPENCL_BATCH_H

#include "driver/fault.h"
#include "driver/opencl/code.h"

enum { HD_OPENCL_BATCH_COMMANDS = 256 };

typedef struct hd_opencl_batch {
    struct hd_opencl_batch *next;
    hd_ticket first, last;
    cl_event end; /* the marker, once it is sealed */
    cl_mem output;
    bool can_fail;
    hd_fault_record fault;
    const hd_opencl_code *launched[HD_OPENCL_BATCH_COMMANDS]; /* by ticket, those that can fail */
} hd_opencl_batch;

cl_int hd_opencl_seal_batch(hd_opencl_batch *batch, cl_command_queue queue, cl_mem fault_record);
/* For a complete batch whose kernels are still loaded: writes what they printed, and notes a fault unless one
 * is pending. */
cl_int hd_opencl_collect_batch(const hd_opencl_device *device, const hd_opencl_batch *batch,
                               hd_pending_fault *pending);
/* Its commands must not be running. */
void hd_opencl_free_batch(hd_opencl_batch *batch);

#endif
