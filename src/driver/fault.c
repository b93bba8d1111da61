#include "driver/fault.h"

#include <inttypes.h>

void hd_describe_fault(const hd_fault_record *fault, const hd_signature *signature, const hd_image *image,
                       hd_bytes *message) {
    const bool is_known = fault->site >= 1 && fault->site <= image->fault_site_count;
    hd_bytes_print(message, "%s, in thread (%" PRId64 ", %" PRId64 ", %" PRId64 ") of kernel '%s'",
                   is_known ? image->fault_sites[fault->site - 1] : "an unknown fault", fault->thread.x,
                   fault->thread.y, fault->thread.z, signature->name);
}
