/* Parallel algorithms on views, for every device. Link with -lheddle-algorithms -lheddle. docs/algorithms.md
 * is the manual, and the rules at the top of <heddle/heddle.h> hold here too.
 *
 * What holds for every call:
 * - It takes a view as the sequence of its elements, x running fastest, whatever its shape and strides.
 * - It queues its work on the stream, as a launch does, and that work holds the views' buffers. The first
 * call of a kind on a device blocks to load its kernels. Only operators and the simulator need a compiler.
 * - It refuses, with HD_ERR_ARGUMENT and before it writes anything, a view of another device, a wrong type or
 *   length, and a result that is read-only or shares a byte with itself or another view. A call that may run
 * in place says so; then the two views must be the same.
 * - "Numbers" are 32- and 64-bit integers, float and double. HD_ERR_UNSUPPORTED if the device lacks the type.
 */
#ifndef HEDDLE_ALGORITHMS_H
#define HEDDLE_ALGORITHMS_H

#include <heddle/heddle.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Operations ---- */

/* For numbers. Integer sums wrap. A minimum or maximum is a NaN only if all elements are, and takes -0 to be
 * below +0. */
typedef enum hd_op {
    HD_OP_SUM = 0,
    HD_OP_MIN = 1,
    HD_OP_MAX = 2,
    HD_OP_AND = 3, /* these three are for integers */
    HD_OP_OR = 4,
    HD_OP_XOR = 5,
    HD_OP_ARGMIN = 6, /* these two are for hd_reduce: the first position of the minimum or maximum */
    HD_OP_ARGMAX = 7
} hd_op;

/* The user's own operation, on elements of any type. A device compiles each distinct one once, and keeps it.
 * HD_ERR_COMPILE carries the compiler's messages about its text. */
typedef struct hd_operator {
    const char *source;              /* kernel-language C that defines the function and its types */
    const char *function;            /* its name; it takes its operands by value */
    const char *type;                /* the result's, such as "struct box"; only a struct needs one */
    const char *source_name;         /* what messages call the source; else "<operator>" */
    const char *const *include_dirs; /* ended by NULL */
    uint64_t reserved;               /* zero */
} hd_operator;

/* ---- Reductions and scans ---- */

/* Both group their operations in a way that depends on the length and the kind of device alone, so floats
 * give the same bits in every run. An operator must be associative; its first operand is the earlier one. */

typedef struct hd_reduce_desc {
    hd_op op;
    uint32_t reserved;   /* zero */
    const void *initial; /* one element that comes before all others; it is read before the call returns */
    hd_operator custom;  /* in place of `op` */
} hd_reduce_desc;

/* Combines the elements of `in` into the one element of `out`, which is of their type, or int64_t for a
 * position. An empty `in` gives the initial element, or else the operation's identity, or -1 for a position.
 */
HD_API hd_status hd_reduce_sized(hd_stream *stream, hd_view out, hd_view in, const hd_reduce_desc *desc,
                                 size_t desc_size);
static inline hd_status hd_reduce(hd_stream *stream, hd_view out, hd_view in, const hd_reduce_desc *desc) {
    return hd_reduce_sized(stream, out, in, desc, sizeof *desc);
}

typedef struct hd_scan_desc {
    hd_op op;
    uint32_t exclusive;  /* nonzero: each result leaves out its own element */
    const void *initial; /* as for hd_reduce; an exclusive scan with an operator needs one */
    hd_operator custom;
} hd_scan_desc;

/* Sets each element of `out` to the reduction of `in` up to there. It may run in place. */
HD_API hd_status hd_scan_sized(hd_stream *stream, hd_view out, hd_view in, const hd_scan_desc *desc,
                               size_t desc_size);
static inline hd_status hd_scan(hd_stream *stream, hd_view out, hd_view in, const hd_scan_desc *desc) {
    return hd_scan_sized(stream, out, in, desc, sizeof *desc);
}

/* ---- Sorting ---- */

typedef struct hd_sort_desc {
    hd_view values; /* of any type, and as many as the keys, with which they move; or all zeros */
    uint32_t descending;
    uint32_t reserved; /* zero */
} hd_sort_desc;

/* Sorts numbers in place. Equal keys keep their order, also when descending. Floats ascend as -inf, -1, -0,
 * +0, 1, +inf, and then the NaNs; descending is the reverse. */
HD_API hd_status hd_sort_sized(hd_stream *stream, hd_view keys, const hd_sort_desc *desc, size_t desc_size);
static inline hd_status hd_sort(hd_stream *stream, hd_view keys, const hd_sort_desc *desc) {
    return hd_sort_sized(stream, keys, desc, sizeof *desc);
}

/* ---- Selecting and counting ---- */

/* Both copy some elements of `in`, of any type, to the start of `out`, in their order, and put their number
 * in `count`, which is one int64_t. `out` is as long as `in`, and the rest of it is left alone. */

/* Those whose flag, a bool or an integer of any width, is not zero. */
HD_API hd_status hd_select(hd_stream *stream, hd_view out, hd_view count, hd_view in, hd_view flags);
/* The first of each run of elements that have the same bytes. */
HD_API hd_status hd_unique(hd_stream *stream, hd_view out, hd_view count, hd_view in);

/* The bins divide [lower, upper) evenly. By default `lower` is 0, and each bin is 1 wide. */
typedef struct hd_histogram_desc {
    hd_arg lower, upper; /* numbers, as from HD_ARG */
} hd_histogram_desc;

/* Sets each of `counts`, which are 32- or 64-bit integers, to the number of elements in its bin. The elements
 * are numbers or narrower integers. Those outside the bins, and NaNs, are not counted. */
HD_API hd_status hd_histogram_sized(hd_stream *stream, hd_view counts, hd_view in,
                                    const hd_histogram_desc *desc, size_t desc_size);
static inline hd_status hd_histogram(hd_stream *stream, hd_view counts, hd_view in,
                                     const hd_histogram_desc *desc) {
    return hd_histogram_sized(stream, counts, in, desc, sizeof *desc);
}

/* ---- Element by element ---- */

/* out[i] = in[indices[i]], and out[indices[i]] = in[i], for elements of any type and 32- or 64-bit indices.
 * One that is out of range moves nothing, and the wait that covers the call gives HD_ERR_KERNEL_FAULT. Two
 * elements that are scattered to one place race. */
HD_API hd_status hd_gather(hd_stream *stream, hd_view out, hd_view in, hd_view indices);
HD_API hd_status hd_scatter(hd_stream *stream, hd_view out, hd_view in, hd_view indices);

typedef struct hd_transform_desc {
    hd_view other; /* the second operands: as many as the first, or one for all; or all zeros */
    hd_op op;      /* for two operands of one type */
    uint32_t reserved;
    hd_operator custom;               /* in place of `op`, for one operand or two */
    const char *in_type, *other_type; /* of operands that are structs; else the operator's `type` */
} hd_transform_desc;

/* Sets each element of `out` from the same element of `in`, and of `other`. It may run in place of either.
 * With one operand and no operator it converts between numbers as C does, except that a float which an
 * integer cannot hold gives the nearest that it can, and a NaN 0. */
HD_API hd_status hd_transform_sized(hd_stream *stream, hd_view out, hd_view in, const hd_transform_desc *desc,
                                    size_t desc_size);
static inline hd_status hd_transform(hd_stream *stream, hd_view out, hd_view in,
                                     const hd_transform_desc *desc) {
    return hd_transform_sized(stream, out, in, desc, sizeof *desc);
}

typedef struct hd_sequence_desc {
    hd_arg start, step; /* numbers, as from HD_ARG; 0 and 1 by default */
} hd_sequence_desc;

/* out[i] = start + i * step, in the arithmetic of its numbers. Integers wrap. */
HD_API hd_status hd_sequence_sized(hd_stream *stream, hd_view out, const hd_sequence_desc *desc,
                                   size_t desc_size);
static inline hd_status hd_sequence(hd_stream *stream, hd_view out, const hd_sequence_desc *desc) {
    return hd_sequence_sized(stream, out, desc, sizeof *desc);
}

typedef enum hd_distribution { HD_DISTRIBUTION_UNIFORM = 0, HD_DISTRIBUTION_NORMAL = 1 } hd_distribution;

typedef struct hd_random_desc {
    uint64_t seed, stream; /* as for hd_random_start in <heddle/random.h> */
    hd_distribution distribution;
    uint32_t reserved;      /* zero */
    hd_arg lower, upper;    /* uniform in [lower, upper); by default floats in [0, 1), and any integer */
    hd_arg mean, deviation; /* normal, for floats; 0 and 1 by default */
} hd_random_desc;

/* Fills a view of numbers with the draws of one random stream, from its start. Uniform draws are the same on
 * every device. */
HD_API hd_status hd_fill_random_sized(hd_stream *stream, hd_view out, const hd_random_desc *desc,
                                      size_t desc_size);
static inline hd_status hd_fill_random(hd_stream *stream, hd_view out, const hd_random_desc *desc) {
    return hd_fill_random_sized(stream, out, desc, sizeof *desc);
}

#ifdef __cplusplus
}
#endif

#endif
