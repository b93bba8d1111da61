// The demo's kernel: one thread for each pixel. All the work is in weave.h, which is ordinary C.
#include <heddle/kernel.h>

#include "weave.h"

HD_DECLARE_VIEW(picture, hd_uchar4);

HD_KERNEL void weave(picture out) {
    hd_dim at = hd_global_id();
    HD_AT(out, at.x, at.y) = weave_pixel(at.x, at.y, out.size.x, out.size.y);
}
