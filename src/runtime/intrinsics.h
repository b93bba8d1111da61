/* The custom intrinsics of a context. */
#ifndef HD_RUNTIME_INTRINSICS_H
#define HD_RUNTIME_INTRINSICS_H

#include "runtime/context.h"

/* Gives the request those that are registered now. The list lasts as long as the arena. */
hd_status hd_list_intrinsics(hd_context *context, hd_arena *arena, hd_parse_request *request);

#endif
