/* One decoder layer of a transformer, with random weights in bf16.
 *
 *     heddle-example-transformer [TOKENS]
 *
 * Shows: bf16, group sums and maxima, dynamic shared memory, and reshaping and slicing in place of copies. */
#include "../example.h"
#include "layer.h"

#include <heddle/heddle.h>

static hd_view tensor(hd_device *device, hd_dim size) {
    hd_view view;
    HD_CHECK(hd_alloc(device, HD_TYPE(hd_bf16), size, &view));
    return view;
}

/* Fills `values` for the check's sake, and gives their copy on the device. */
static hd_view random_tensor(hd_device *device, hd_bf16 *values, hd_dim size, double low, double high) {
    const hd_view view = tensor(device, size);
    for (int64_t i = 0; i < size.x * size.y; i++)
        values[i] = hd_f32_to_bf16((float)random_between(low, high));
    HD_CHECK(hd_upload(hd_device_stream(device), view, values, hd_view_bytes(view)));
    return view;
}

/* Says whether each token is as near the exact result as bf16, with its 8 bits, lets it be. */
static bool is_near(const hd_bf16 *output, const hd_bf16 *input, int tokens, const layer *weights) {
    static double qkv[MAX_TOKENS][3 * WIDTH];
    double mean_error = 0;
    bool is_right = true;
    for (int token = 0; token < tokens; token++) {
        double x[WIDTH], errors = 0, squares = 0;
        for (int i = 0; i < WIDTH; i++)
            x[i] = hd_bf16_to_f32(input[token * WIDTH + i]);
        plain_layer(x, token, weights, qkv);
        for (int i = 0; i < WIDTH; i++) {
            errors += pow(hd_bf16_to_f32(output[token * WIDTH + i]) - x[i], 2);
            squares += x[i] * x[i];
        }
        is_right &= sqrt(errors / squares) < 0.01;
        mean_error += sqrt(errors / squares) / tokens;
    }
    printf("%d tokens of %d features are %.2f%% from the result in double.\n", tokens, WIDTH,
           100 * mean_error);
    return is_right;
}

int main(int argc, char **argv) {
    static layer weights;
    static hd_bf16 input[MAX_TOKENS * WIDTH], output[MAX_TOKENS * WIDTH];
    const int tokens = number_argument(argc, argv, 1, "TOKENS", 200, MAX_TOKENS);
    hd_context *context;
    hd_device *device;
    hd_program *program;
    hd_kernel *kernels[4];
    HD_CHECK(hd_context_create(NULL, &context));
    HD_CHECK(hd_device_open(context, NULL, &device));
    HD_CHECK(hd_program_create(context, &(hd_program_desc){.path = KERNEL_FILE}, &program));
    HD_CHECK(hd_kernel_load_many(device, program, (const char *[]){"normalize", "linear", "gelu", "attend"},
                                 4, kernels));
    hd_kernel *normalize = kernels[0], *linear = kernels[1], *gelu = kernels[2], *attend = kernels[3];
    hd_stream *stream = hd_device_stream(device);

    const hd_view attention_gains = random_tensor(device, weights.attention_gains, HD_DIM(WIDTH), 0.5, 1.5);
    const hd_view to_qkv = random_tensor(device, weights.to_qkv, HD_DIM(3 * WIDTH, WIDTH), -0.15, 0.15);
    const hd_view from_heads = random_tensor(device, weights.from_heads, HD_DIM(WIDTH, WIDTH), -0.15, 0.15);
    const hd_view mlp_gains = random_tensor(device, weights.mlp_gains, HD_DIM(WIDTH), 0.5, 1.5);
    const hd_view up = random_tensor(device, weights.up, HD_DIM(HIDDEN, WIDTH), -0.15, 0.15);
    const hd_view down = random_tensor(device, weights.down, HD_DIM(WIDTH, HIDDEN), -0.07, 0.07);
    const hd_view x = random_tensor(device, input, HD_DIM(WIDTH, tokens), -1, 1);
    const hd_view normal = tensor(device, x.size), heads = tensor(device, x.size);
    const hd_view qkv = tensor(device, HD_DIM(3 * WIDTH, tokens)),
                  hidden = tensor(device, HD_DIM(HIDDEN, tokens));

    /* One product makes the queries, keys and values of all heads. Views take them apart. */
    const hd_view by_head = hd_reshape(qkv, HD_DIM(HEAD, 3 * HEADS, tokens));
    const hd_view queries = hd_slice(by_head, 1, 0, HEADS), keys = hd_slice(by_head, 1, HEADS, HEADS);
    const hd_view values = hd_slice(by_head, 1, HEADS + HEADS, HEADS);
    const hd_grid group_per_token = HD_GRID(.range = x.size, .group = HD_DIM(WIDTH));
    const hd_grid group_per_head =
        HD_GRID(.range = queries.size, .group = HD_DIM(HEAD), .shared_bytes = (size_t)tokens * sizeof(float));

    /* x += attention(normalize(x)) */
    HD_CHECK(HD_LAUNCH(stream, normalize, group_per_token, normal, x, attention_gains));
    HD_CHECK(HD_LAUNCH(stream, linear, HD_GRID(.range = qkv.size), qkv, normal, to_qkv, false));
    HD_CHECK(
        HD_LAUNCH(stream, attend, group_per_head, hd_reshape(heads, queries.size), queries, keys, values));
    HD_CHECK(HD_LAUNCH(stream, linear, HD_GRID(.range = x.size), x, heads, from_heads, true));

    /* x += mlp(normalize(x)) */
    HD_CHECK(HD_LAUNCH(stream, normalize, group_per_token, normal, x, mlp_gains));
    HD_CHECK(HD_LAUNCH(stream, linear, HD_GRID(.range = hidden.size), hidden, normal, up, false));
    HD_CHECK(HD_LAUNCH(stream, gelu, HD_RANGE(hd_view_count(hidden)), hidden));
    HD_CHECK(HD_LAUNCH(stream, linear, HD_GRID(.range = x.size), x, hidden, down, true));

    HD_CHECK(hd_download(stream, output, hd_view_bytes(x), x));
    HD_RELEASE(attention_gains.buffer, to_qkv.buffer, from_heads.buffer, mlp_gains.buffer, up.buffer,
               down.buffer);
    HD_RELEASE(x.buffer, normal.buffer, heads.buffer, qkv.buffer, hidden.buffer);
    HD_RELEASE(normalize, linear, gelu, attend, program, device, context);
    return verdict(is_near(output, input, tokens, &weights));
}
