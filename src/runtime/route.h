/* Queues a copy between any two places, in steps where the stream's driver cannot do it in one. */
#ifndef HD_RUNTIME_ROUTE_H
#define HD_RUNTIME_ROUTE_H

#include "runtime/stream.h"

/* Element (0, 0, 0) lies `offset` bytes into the buffer, or with no buffer, at that host address. */
typedef struct hd_place {
    hd_buffer *buffer;
    int64_t offset;
    hd_dim stride;
} hd_place;

typedef struct hd_route {
    hd_place to, from;
    hd_dim size;
    uint32_t element_bytes;
} hd_route;

hd_transfer hd_route_transfer(const hd_route *route);

/* The copy is checked and not empty, and at least one of its places is of the stream's device. It blocks if
 * it takes a step that the stream cannot. */
hd_status hd_route_copy(hd_stream *stream, const hd_route *route);

#endif
