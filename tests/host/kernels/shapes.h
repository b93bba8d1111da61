/* Types that the host and the kernels both use. */
#ifndef SHAPES_H
#define SHAPES_H

#include <heddle/types.h>

typedef struct pixel {
    uint8_t red, green, blue;
} pixel;

typedef struct settings {
    int8_t small;
    double large;
    hd_float4 aligned;
    int16_t list[3];
} settings;

typedef struct layer {
    int bias;
    HD_REF(const int) weights;
} layer;

typedef struct network {
    layer layers[2];
    HD_REF(int) output;
} network;

typedef const struct {
    _Alignas(32) float cells[8];
} block;

enum { TABLE_COUNT = 200 };

typedef struct library {
    HD_REF(const int) tables[TABLE_COUNT];
} library;

#endif
