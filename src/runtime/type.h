/* Element and scalar types. */
#ifndef HD_RUNTIME_TYPE_H
#define HD_RUNTIME_TYPE_H

#include <heddle/heddle.h>

/* What every buffer is aligned to, and so the most that an element may ask for. */
enum { HD_MAX_ELEMENT_ALIGNMENT = 256 };

/* Whether it is the type of an element. */
bool hd_type_is_valid(hd_type type);
hd_status hd_require_type(hd_type type);

static inline bool hd_types_match(hd_type a, hd_type b) {
    return a.kind == b.kind && a.size == b.size && a.alignment == b.alignment;
}

/* Short texts for messages. They are returned by value, so `hd_type_text(type).text` can be an argument. */
typedef struct hd_phrase {
    char text[72];
} hd_phrase;

hd_phrase hd_type_text(hd_type type);
hd_phrase hd_dim_text(hd_dim dim);

static inline int64_t hd_dim_at(hd_dim dim, int axis) {
    const int64_t values[] = {dim.x, dim.y, dim.z};
    return values[axis];
}

static inline bool hd_dims_equal(hd_dim a, hd_dim b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static inline bool hd_dim_is_zero(hd_dim dim) {
    return (dim.x | dim.y | dim.z) == 0;
}

static inline bool hd_dim_has_zero(hd_dim dim) {
    return dim.x == 0 || dim.y == 0 || dim.z == 0;
}

static inline bool hd_dim_has_negative(hd_dim dim) {
    return (dim.x | dim.y | dim.z) < 0;
}

/* `unit` times all three extents. False if that overflows. */
static inline bool hd_dim_product(hd_dim dim, int64_t unit, int64_t *product) {
    *product = 0;
    return hd_dim_has_zero(dim) || (!__builtin_mul_overflow(unit, dim.x, product) &&
                                    !__builtin_mul_overflow(*product, dim.y, product) &&
                                    !__builtin_mul_overflow(*product, dim.z, product));
}

#endif
