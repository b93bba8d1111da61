/* The OpenCL 1.2 functions that Heddle calls, from libOpenCL.so.1, which is opened on demand. */
#ifndef HD_DRIVER_OPENCL_API_H
#define HD_DRIVER_OPENCL_API_H

#include "base/bytes.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>

#define HD_CL_FUNCTIONS(X)                                                                                   \
    X(clGetPlatformIDs)                                                                                      \
    X(clGetPlatformInfo)                                                                                     \
    X(clGetDeviceIDs)                                                                                        \
    X(clGetDeviceInfo)                                                                                       \
    X(clCreateContext)                                                                                       \
    X(clReleaseContext)                                                                                      \
    X(clCreateCommandQueue)                                                                                  \
    X(clGetCommandQueueInfo)                                                                                 \
    X(clRetainCommandQueue)                                                                                  \
    X(clReleaseCommandQueue)                                                                                 \
    X(clCreateBuffer)                                                                                        \
    X(clGetMemObjectInfo)                                                                                    \
    X(clRetainMemObject)                                                                                     \
    X(clReleaseMemObject)                                                                                    \
    X(clCreateProgramWithSource)                                                                             \
    X(clBuildProgram)                                                                                        \
    X(clGetProgramBuildInfo)                                                                                 \
    X(clReleaseProgram)                                                                                      \
    X(clCreateKernel)                                                                                        \
    X(clGetKernelWorkGroupInfo)                                                                              \
    X(clSetKernelArg)                                                                                        \
    X(clReleaseKernel)                                                                                       \
    X(clCreateUserEvent)                                                                                     \
    X(clSetUserEventStatus)                                                                                  \
    X(clSetEventCallback)                                                                                    \
    X(clGetEventInfo)                                                                                        \
    X(clGetEventProfilingInfo)                                                                               \
    X(clWaitForEvents)                                                                                       \
    X(clRetainEvent)                                                                                         \
    X(clReleaseEvent)                                                                                        \
    X(clEnqueueReadBuffer)                                                                                   \
    X(clEnqueueReadBufferRect)                                                                               \
    X(clEnqueueWriteBuffer)                                                                                  \
    X(clEnqueueWriteBufferRect)                                                                              \
    X(clEnqueueCopyBuffer)                                                                                   \
    X(clEnqueueFillBuffer)                                                                                   \
    X(clEnqueueMapBuffer)                                                                                    \
    X(clEnqueueUnmapMemObject)                                                                               \
    X(clEnqueueMigrateMemObjects)                                                                            \
    X(clEnqueueNDRangeKernel)                                                                                \
    X(clEnqueueMarkerWithWaitList)                                                                           \
    X(clEnqueueBarrierWithWaitList)                                                                          \
    X(clFlush)                                                                                               \
    X(clFinish)

#define HD_CL_FIELD(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
typedef struct hd_cl_functions {
    HD_CL_FUNCTIONS(HD_CL_FIELD)
} hd_cl_functions;
#undef HD_CL_FIELD

/* Filled by the first hd_opencl_start that succeeds, and never changed again. */
extern hd_cl_functions hd_cl;

/* Opens the loader; or gives false, and appends the reason. */
bool hd_opencl_start(hd_bytes *reason);

/* "clFinish failed: CL_OUT_OF_RESOURCES (-5)" */
typedef struct hd_opencl_failure {
    char text[128];
} hd_opencl_failure;

hd_opencl_failure hd_opencl_describe_failure(const char *function, cl_int result);

#endif
