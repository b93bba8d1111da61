/* The words for a failed assertion, the same on every device. */
#ifndef HD_DRIVER_FAULT_H
#define HD_DRIVER_FAULT_H

#include "driver/driver.h"

void hd_describe_fault(const hd_fault_record *fault, const hd_signature *signature, const hd_image *image,
                       hd_bytes *message);

/* A queue's first fault, until a wait reports it. Zero is none. */
typedef struct hd_pending_fault {
    hd_ticket ticket;
    hd_bytes message;
} hd_pending_fault;

/* What a driver's `take_fault` does, under the queue's lock. */
hd_status hd_take_pending_fault(hd_pending_fault *fault, hd_ticket ticket);

#endif
