/* What kernels print: the buffer of records that format/opencl_image.h describes, and their formatting. */
#ifndef HD_DRIVER_OPENCL_OUTPUT_H
#define HD_DRIVER_OPENCL_OUTPUT_H

#include "driver/opencl/context.h"

enum { HD_OPENCL_OUTPUT_BYTES = 32 << 20 };

/* Makes a buffer that the queue's later commands find empty. */
hd_status hd_opencl_create_output(const hd_opencl_device *device, cl_command_queue queue, cl_mem *output);

/* Writes the records of a buffer that no kernel uses any more, and counts the calls that found no room. It
 * blocks. */
cl_int hd_opencl_write_output(const hd_opencl_device *device, cl_mem output, uint32_t *lost);

#endif
