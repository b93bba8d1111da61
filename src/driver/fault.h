/* The words for a failed assertion, the same on every device. */
#ifndef HD_DRIVER_FAULT_H
#define HD_DRIVER_FAULT_H

#include "format/image.h"
#include "format/signature.h"

void hd_describe_fault(const hd_fault_record *fault, const hd_signature *signature, const hd_image *image,
                       hd_bytes *message);

#endif
