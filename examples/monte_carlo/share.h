/* A year in the life of a share, whose price takes a random step each week. */
#ifndef SHARE_H
#define SHARE_H

#include <heddle/random.h>

#include <math.h>

enum { WEEKS = 52, SEED = 2024 };
static const float start_price = 100, strike = 110, volatility = 0.3f;

/* Each path has a random stream of its own. It needs no state in memory, and is the same on every device and
 * on the host. */
static inline float final_price(int64_t path) {
    hd_random_state random = hd_random_start(SEED, (uint64_t)path);
    float price = start_price;
    for (int week = 0; week < WEEKS; week++) {
        const float shock = volatility / sqrtf(WEEKS) * hd_random_normal_f32(&random);
        price *= expf(shock - volatility * volatility / (2 * WEEKS));
    }
    return price;
}

#endif
