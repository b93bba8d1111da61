#include "driver/fault.h"

#include "base/error.h"

#include <inttypes.h>

void hd_describe_fault(const hd_fault_record *fault, const hd_signature *signature, const hd_image *image,
                       hd_bytes *message) {
    const bool is_known = fault->site >= 1 && fault->site <= image->fault_site_count;
    hd_bytes_print(message, "%s, in thread (%" PRId64 ", %" PRId64 ", %" PRId64 ") of kernel '%s'",
                   is_known ? image->fault_sites[fault->site - 1] : "an unknown fault", fault->thread.x,
                   fault->thread.y, fault->thread.z, signature->name);
}

hd_status hd_take_pending_fault(hd_pending_fault *fault, hd_ticket ticket) {
    if (fault->ticket == 0 || fault->ticket > ticket)
        return HD_OK;
    hd_error_set("%s", fault->message.failed ? "a kernel failed, and memory for the details ran out"
                                             : hd_bytes_text(&fault->message));
    hd_bytes_free(&fault->message);
    fault->ticket = 0;
    return HD_ERR_KERNEL_FAULT;
}
