// The parts of a transformer layer. Tensors are stored as bf16, and all arithmetic is done in float.
#include <heddle/kernel.h>
#include <math.h>

#define LOAD(...) hd_bf16_to_f32(HD_AT(__VA_ARGS__))

// RMS normalization. One group has one token, and one thread one of its features.
HD_KERNEL void normalize(hd_view_bf16 out, hd_view_const_bf16 in, hd_view_const_bf16 gains) {
    int feature = hd_local_id().x, token = hd_global_id().y;
    float value = LOAD(in, feature, token);
    float scale = rsqrtf(hd_group_sum(value * value) / in.size.x + 1e-5f);
    HD_AT(out, feature, token) = hd_f32_to_bf16(value * scale * LOAD(gains, feature));
}

// out = in weights, or with `adds`, out += in weights. Neighbouring threads read neighbouring weights.
HD_KERNEL void linear(hd_view_bf16 out, hd_view_const_bf16 in, hd_view_const_bf16 weights, bool adds) {
    int feature = hd_global_id().x, token = hd_global_id().y;
    float sum = adds ? LOAD(out, feature, token) : 0;
    for (int i = 0; i < in.size.x; i++)
        sum += LOAD(in, i, token) * LOAD(weights, feature, i);
    HD_AT(out, feature, token) = hd_f32_to_bf16(sum);
}

HD_KERNEL void gelu(hd_bf16 *values) {
    float x = hd_bf16_to_f32(values[hd_global_id().x]);
    values[hd_global_id().x] = hd_f32_to_bf16(0.5f * x * (1 + erff(x * sqrtf(0.5f))));
}

// Causal attention, on views of (feature, head, token). One group has one head of one token. Its threads
// first share out the earlier tokens, to weigh them, and then the features, to sum them.
HD_KERNEL void attend(hd_view_bf16 out, hd_view_const_bf16 queries, hd_view_const_bf16 keys,
                      hd_view_const_bf16 values) {
    float *weights = hd_shared_dynamic(); // The launch asks for one for each token.
    int t = hd_local_id().x, features = hd_local_size().x, head = hd_group_id().y, token = hd_group_id().z;

    float highest = -INFINITY, total = 0, sum = 0;
    for (int other = t; other <= token; other += features) {
        float score = 0;
        for (int i = 0; i < features; i++)
            score += LOAD(queries, i, head, token) * LOAD(keys, i, head, other);
        weights[other] = score * rsqrtf(features);
        highest = fmaxf(highest, weights[other]);
    }
    highest = hd_group_max(highest);
    for (int other = t; other <= token; other += features) {
        weights[other] = expf(weights[other] - highest);
        total += weights[other];
    }
    total = hd_group_sum(total);

    hd_barrier(); // A sum orders no memory, and from here on threads read each other's weights.
    for (int other = 0; other <= token; other++)
        sum += weights[other] * LOAD(values, t, head, other);
    HD_AT(out, t, head, token) = hd_f32_to_bf16(sum / total);
}
