/* Prices an option by following a share along many random paths. Only a few numbers leave the device.
 *
 *     heddle-example-monte_carlo [PATHS]
 *
 * Shows: <heddle/random.h> in a kernel and on the host; a sum, a search, a histogram and a sort from
 * <heddle/algorithms.h>. */
#include "../example.h"
#include "share.h"

#include <heddle/algorithms.h>

enum { BINS = 15, BIN_WIDTH = 15 };

static float element(hd_stream *stream, hd_view view, int64_t index) {
    float value;
    HD_CHECK(hd_download(stream, &value, sizeof value, hd_slice(view, 0, index, 1)));
    return value;
}

/* For the check: the chance that the share ends below a price, and Black and Scholes' value of the option. */
static double chance_below(double price) {
    return 0.5 * erfc(-(log(price / start_price) / volatility + volatility / 2) / sqrt(2));
}

static double exact_value(void) {
    return start_price * chance_below(start_price * start_price / strike) -
           strike * (1 - chance_below(strike));
}

/* Whether so many of the paths are within five standard deviations of what that chance leads one to expect.
 */
static bool is_likely(int found, int paths, double chance) {
    return fabs(found - paths * chance) < 5 * sqrt(paths * chance * (1 - chance)) + 2;
}

int main(int argc, char **argv) {
    const int paths = number_argument(argc, argv, 1, "PATHS", 1000000, 1 << 28);
    hd_context *context;
    hd_device *device;
    hd_program *program;
    hd_kernel *simulate;
    HD_CHECK(hd_context_create(NULL, &context));
    HD_CHECK(hd_device_open(context, NULL, &device));
    HD_CHECK(hd_program_create(context, &(hd_program_desc){.path = KERNEL_FILE}, &program));
    HD_CHECK(hd_kernel_load(device, program, "simulate", &simulate));
    hd_stream *stream = hd_device_stream(device);

    hd_view prices, payoffs, sum, best, bins;
    HD_CHECK(hd_alloc(device, HD_TYPE(float), HD_DIM(paths), &prices));
    HD_CHECK(hd_alloc(device, HD_TYPE(float), HD_DIM(paths), &payoffs));
    HD_CHECK(hd_alloc(device, HD_TYPE(float), HD_DIM(1), &sum));
    HD_CHECK(hd_alloc(device, HD_TYPE(int64_t), HD_DIM(1), &best));
    HD_CHECK(hd_alloc(device, HD_TYPE(int32_t), HD_DIM(BINS), &bins));

    /* Algorithms are queued as launches are, and leave their results on the device. NULL asks for a sum, or
     * for ascending order. */
    const hd_histogram_desc span = {.lower = HD_ARG(0.0f), .upper = HD_ARG((float)(BINS * BIN_WIDTH))};
    HD_CHECK(HD_LAUNCH(stream, simulate, HD_RANGE(paths), prices, payoffs));
    HD_CHECK(hd_reduce(stream, sum, payoffs, NULL));
    HD_CHECK(hd_reduce(stream, best, prices, &(hd_reduce_desc){.op = HD_OP_ARGMAX}));
    HD_CHECK(hd_histogram(stream, bins, prices, &span));
    HD_CHECK(hd_sort(stream, prices, NULL));

    int64_t best_path;
    int32_t counts[BINS];
    HD_CHECK(hd_download(stream, &best_path, sizeof best_path, best));
    HD_CHECK(hd_download(stream, counts, sizeof counts, bins));
    const double value = (double)element(stream, sum, 0) / paths;
    const float low = element(stream, prices, paths / 20), highest = element(stream, prices, paths - 1);
    HD_RELEASE(prices.buffer, payoffs.buffer, sum.buffer, best.buffer, bins.buffer);
    HD_RELEASE(simulate, program, device, context);

    bool is_right = true;
    for (int bin = 0; bin < BINS; bin++) {
        const int from = bin * BIN_WIDTH, to = from + BIN_WIDTH;
        printf("%3d to %3d |%.*s\n", from, to, (int)(250.0 * counts[bin] / paths),
               "############################################################");
        is_right &= is_likely(counts[bin], paths, chance_below(to) - chance_below(from));
    }
    printf("The option is worth %.3f; the formula gives %.3f.\n", value, exact_value());
    is_right &= fabs(value - exact_value()) < 5 * 18 / sqrt(paths); /* A payoff's deviation is below 18. */
    printf("One path in twenty ends below %.2f.\n", low);
    is_right &= is_likely(paths / 20, paths, chance_below(low));
    printf("Path %d ends highest, at %.2f; on the host, at %.2f.\n", (int)best_path, highest,
           final_price(best_path));
    is_right &= fabsf(highest / final_price(best_path) - 1) < 1e-4f;
    return verdict(is_right);
}
