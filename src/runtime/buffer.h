/* Memory on a device, which is its parent. */
#ifndef HD_RUNTIME_BUFFER_H
#define HD_RUNTIME_BUFFER_H

#include "runtime/device.h"

struct hd_buffer {
    hd_object object;
    hd_device *device;
    hd_memory memory;
    bool has_memory, is_read_only, is_lingering;
    void (*release)(void *user_data);
    void *user_data;
};

extern const hd_class hd_buffer_class;

#endif
