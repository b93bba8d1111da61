#include <heddle/kernel.h>

#include "random.h"

HD_KERNEL void draw(draws *out, hd_random_state *states) {
    int64_t i = hd_global_id().x;
    hd_random_state state = states[i];
    out[i] = draw_each_kind(&state);
    states[i] = state;
}
