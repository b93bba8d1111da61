// The common float functions keep within their bounds over all magnitudes, subnormal results and special
// values included. The double functions are the reference. Each number is a function's failures.
// run: sweep --range 6000 wrong=zeros:7 --print wrong
// out: 0 0 0 0 0 0 0
#include <heddle/kernel.h>
#include <math.h>

static bool is_off(float found, double exact, double ulps) {
    float nearest = (float)exact;
    if (isnan(exact) || isinf(nearest) || exact == 0)
        return isnan(exact) ? !isnan(found) : found != nearest || signbit(found) != signbit(nearest);
    return !(fabs(found - exact) <= ulps * fmax(ldexp(1, ilogb(exact) - 23), 0x1p-149));
}

HD_KERNEL void sweep(int *wrong) {
    static const float special[] = {0, -0.0f, 1, -1, INFINITY, -INFINITY, NAN, 0x1p-149f, 0x1.fffffep127f};
    uint32_t i = (uint32_t)hd_global_id().x;
    union {
        uint32_t bits;
        float value;
    } any = {i * 2654435761U};
    float x = i < sizeof special / sizeof *special ? special[i] : i % 2 ? any.value : (float)i * 0.04f - 150;
    const bool off[] = {is_off(expf(x), exp(x), 4),       is_off(exp2f(x), exp2(x), 4),
                        is_off(logf(x), log(x), 4),       is_off(log2f(x), log2(x), 4),
                        is_off(sinf(x), sin(x), 4),       is_off(cosf(x), cos(x), 4),
                        is_off(rsqrtf(x), 1 / sqrt(x), 2)};
    for (size_t n = 0; n < sizeof off; n++)
        if (off[n])
            hd_atomic_add(&wrong[n], 1);
}
