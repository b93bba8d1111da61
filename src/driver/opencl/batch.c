#include "driver/opencl/batch.h"

#include "driver/opencl/output.h"

cl_int hd_opencl_seal_batch(hd_opencl_batch *batch, cl_command_queue queue, cl_mem fault_record) {
    cl_int result = CL_SUCCESS;
    if (batch->can_fail)
        result = hd_cl.clEnqueueReadBuffer(queue, fault_record, CL_FALSE, 0, sizeof batch->fault,
                                           &batch->fault, 0, NULL, NULL);
    if (batch->can_fail && result == CL_SUCCESS)
        result = hd_cl.clEnqueueFillBuffer(queue, fault_record, &(uint32_t){0}, sizeof(uint32_t), 0,
                                           sizeof batch->fault, 0, NULL, NULL);
    if (result == CL_SUCCESS)
        result = hd_cl.clEnqueueMarkerWithWaitList(queue, 0, NULL, &batch->end);
    return result == CL_SUCCESS ? hd_cl.clFlush(queue) : result;
}

static void describe_fault(const hd_opencl_batch *batch, hd_pending_fault *pending) {
    const hd_ticket ticket = batch->fault.launch;
    const hd_opencl_code *code =
        ticket >= batch->first && ticket <= batch->last ? batch->launched[ticket - batch->first] : NULL;
    pending->ticket = code ? ticket : batch->last;
    if (code)
        hd_describe_fault(&batch->fault, code->signature, code->image, &pending->message);
    else
        hd_bytes_print(&pending->message, "a kernel wrote over its stream's fault record");
}

cl_int hd_opencl_collect_batch(const hd_opencl_device *device, const hd_opencl_batch *batch,
                               hd_pending_fault *pending) {
    uint32_t lost = 0;
    const cl_int result = batch->output ? hd_opencl_write_output(device, batch->output, &lost) : CL_SUCCESS;
    if (pending->ticket == 0 && batch->fault.site != 0)
        describe_fault(batch, pending);
    if (pending->ticket == 0 && lost > 0) {
        pending->ticket = batch->last;
        hd_bytes_print(&pending->message,
                       "%u calls of printf are lost, since %s keeps at most %d MiB of them between two waits",
                       lost, device->info.selector, HD_OPENCL_OUTPUT_BYTES >> 20);
    }
    return result;
}

void hd_opencl_free_batch(hd_opencl_batch *batch) {
    if (batch->end)
        hd_cl.clReleaseEvent(batch->end);
    if (batch->output)
        hd_cl.clReleaseMemObject(batch->output);
    free(batch);
}
