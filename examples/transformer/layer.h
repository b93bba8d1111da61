/* The layer's shape and weights, and the layer once more as plain loops in double, for the check. */
#ifndef LAYER_H
#define LAYER_H

#include <heddle/types.h>

#include <math.h>

enum { HEADS = 4, HEAD = 32, WIDTH = HEADS * HEAD, HIDDEN = 4 * WIDTH, MAX_TOKENS = 1024 };

/* A matrix has a row for each input, and a column for each output. */
typedef struct layer {
    hd_bf16 attention_gains[WIDTH], to_qkv[WIDTH * 3 * WIDTH], from_heads[WIDTH * WIDTH];
    hd_bf16 mlp_gains[WIDTH], up[WIDTH * HIDDEN], down[HIDDEN * WIDTH];
} layer;

static inline void plain_normalize(double *out, const double *in, const hd_bf16 *gains) {
    double squares = 0;
    for (int i = 0; i < WIDTH; i++)
        squares += in[i] * in[i];
    for (int i = 0; i < WIDTH; i++)
        out[i] = in[i] / sqrt(squares / WIDTH + 1e-5) * hd_bf16_to_f32(gains[i]);
}

static inline void plain_add_linear(double *out, int outputs, const double *in, int inputs,
                                    const hd_bf16 *weights) {
    for (int i = 0; i < inputs; i++)
        for (int j = 0; j < outputs; j++)
            out[j] += in[i] * hd_bf16_to_f32(weights[i * outputs + j]);
}

/* Takes one token's features `x` through the layer. Call it for each token in turn, with the same zeroed
 * `qkv`. */
static inline void plain_layer(double *x, int token, const layer *weights, double (*qkv)[3 * WIDTH]) {
    double normal[WIDTH], heads[WIDTH] = {0}, hidden[HIDDEN] = {0};
    plain_normalize(normal, x, weights->attention_gains);
    plain_add_linear(qkv[token], 3 * WIDTH, normal, WIDTH, weights->to_qkv);
    for (int first = 0; first < WIDTH; first += HEAD) {
        double total = 0;
        for (int other = 0; other <= token; other++) {
            double score = 0;
            for (int i = first; i < first + HEAD; i++)
                score += qkv[token][i] * qkv[other][WIDTH + i];
            const double weight = exp(score / sqrt(HEAD));
            total += weight;
            for (int i = first; i < first + HEAD; i++)
                heads[i] += weight * qkv[other][2 * WIDTH + i];
        }
        for (int i = first; i < first + HEAD; i++)
            heads[i] /= total;
    }
    plain_add_linear(x, WIDTH, heads, WIDTH, weights->from_heads);

    plain_normalize(normal, x, weights->mlp_gains);
    plain_add_linear(hidden, HIDDEN, normal, WIDTH, weights->up);
    for (int i = 0; i < HIDDEN; i++)
        hidden[i] *= 0.5 * erfc(-hidden[i] / sqrt(2));
    plain_add_linear(x, WIDTH, hidden, HIDDEN, weights->down);
}

#endif
