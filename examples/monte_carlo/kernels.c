// One thread follows one path. The option pays what the share ends above the strike.
#include <heddle/kernel.h>

#include "share.h"

HD_KERNEL void simulate(float *prices, float *payoffs) {
    int64_t path = hd_global_id().x;
    prices[path] = final_price(path);
    payoffs[path] = fmaxf(prices[path] - strike, 0);
}
