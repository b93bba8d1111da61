/* Memory on a device, which is its parent. */
#ifndef HD_RUNTIME_BUFFER_H
#define HD_RUNTIME_BUFFER_H

#include "runtime/device.h"
#include "runtime/view.h"

struct hd_buffer {
    hd_object object;
    hd_device *device;
    hd_memory memory;
    bool has_memory, is_read_only, is_lingering;
    void (*release)(void *user_data);
    void *user_data;
    hd_stream *scratch_of; /* a reference, while a caller has the buffer */
};

extern const hd_class hd_buffer_class;

/* Lets go of the scratch buffer that the stream keeps, if there is one. */
void hd_drop_spare(hd_stream *stream);

/* Memory from elsewhere becomes a buffer in two steps, between which the caller sets its `memory`. The first
 * checks the layout, in which all-zero strides mean dense, and makes the buffer. The second takes the status
 * of the step between, and gives the view if it lies in the memory. */
hd_status hd_begin_import(hd_device *device, const hd_import_desc *desc, hd_view *whole, hd_extent *extent);
hd_status hd_complete_import(const hd_import_desc *desc, const hd_view *whole, hd_status status,
                             hd_view *view);

#endif
