/* For the tests of copies between kinds of memory and of device. */
#ifndef HD_TESTS_HOST_COPIES_H
#define HD_TESTS_HOST_COPIES_H

#include "support.h"

/* Copies between two buffers of this many ints, in many layouts, on the stream of each. */
enum { COPY_BUFFER_INTS = 40 };
void check_copies(hd_view to, hd_view from);

#endif
