// One explicit step of the heat equation. `now` reaches one cell further than `next` on every side.
#include <heddle/kernel.h>

HD_KERNEL void diffuse(hd_view_f32 next, hd_view_const_f32 now) {
    int x = hd_global_id().x, y = hd_global_id().y;
    float own = HD_AT(now, x + 1, y + 1);
    float around =
        HD_AT(now, x, y + 1) + HD_AT(now, x + 2, y + 1) + HD_AT(now, x + 1, y) + HD_AT(now, x + 1, y + 2);

    // Both factors are powers of two, so a fused multiply-add rounds as a plain one does, and all devices
    // agree.
    HD_AT(next, x, y) = own + 0.125f * (around - 4 * own);
}
