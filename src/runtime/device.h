/* An open device. Its parent is its context. */
#ifndef HD_RUNTIME_DEVICE_H
#define HD_RUNTIME_DEVICE_H

#include "base/thread.h"
#include "driver/driver.h"
#include "runtime/object.h"

struct hd_device {
    hd_object object;
    const hd_driver *driver;
    void *handle; /* the driver's */
    hd_device_info info;
    hd_arena arena; /* owns the info's strings */
    bool without_facts;
    hd_stream *default_stream;

    hd_mutex streams_lock;
    hd_stream *streams;
    /* How many abandoned buffers and streams only wait for queued work. While there are any, calls that can
     * afford it look through the streams. */
    atomic_size_t lingering;

    struct hd_kept_kernel *_Atomic kept_kernels; /* only ever grows */
};

extern const hd_class hd_device_class;

/* Fails if the device is lost. */
static inline hd_status hd_check_device(const hd_device *device) {
    return device->driver->check ? device->driver->check(device->handle) : HD_OK;
}

#endif
