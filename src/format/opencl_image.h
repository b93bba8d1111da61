/* OpenCL C 1.2 for the opencl device, and how it is launched.
 *
 * One image serves every little-endian device that has 64-bit integers and meets the image's needs. Build it
 * with -cl-std=CL1.2, and then with -cl-unsafe-math-optimizations if it says `fast_math`, or else with
 * -cl-fp32-correctly-rounded-divide-sqrt where the device has that.
 *
 * The NDRange's axes are the range's, and a work-item is a thread.
 * - If the facts name a group, that is the local size, and the global size is the range.
 * - Otherwise, if the kernel has a group_reason, the same holds for the launch's group.
 * - Otherwise any local size will do, with the global size rounded up: work-items past the range do nothing.
 *   Under HD_FACT_ONE_ROW, both sizes must be 1 along y and z. Under HD_FACT_SMALL_RANGE, the global size
 *   must stay below 2^32 along each axis.
 * Only a kernel without a group_reason may be run in parts, with global offsets. */
#ifndef HD_FORMAT_OPENCL_IMAGE_H
#define HD_FORMAT_OPENCL_IMAGE_H

#include "format/image.h"

/* Bundles keep such code. docs/bundle-format.md says which changes to this file need a new number. */
enum { HD_OPENCL_ABI = 1 };

/* What a kernel may ask about its launch. */
typedef struct hd_opencl_launch {
    hd_dim range;
    uint64_t dynamic_shared_bytes;
    uint64_t serial; /* what a fault leaves in the record's `launch` */
} hd_opencl_launch;

/* What to give clSetKernelArg. The numbers are stored in bundles. */
typedef enum hd_opencl_source {
    /* The `size` bytes at `at` in the argument block. A bound word holds its offset into the cl_mem, in
     * bytes; the word of a pointer that has no binding holds zero. */
    HD_OPENCL_ARGUMENT_BYTES,
    /* The `size` bytes at `at` in an hd_opencl_launch. */
    HD_OPENCL_LAUNCH_BYTES,
    /* The cl_mem of the binding at `at`, be it of a pointer, a view or an HD_REF field. With no such binding,
     * a null cl_mem. A cl_mem starts at a multiple of 16, so HD_FACT_ALIGNED speaks of the offsets. */
    HD_OPENCL_BUFFER,
    /* A cl_mem that holds the whole argument block, for arguments too large to pass by value. Only read. */
    HD_OPENCL_ARGUMENT_BLOCK,
    /* Local memory of the launch's dynamic shared bytes, rounded up to a multiple of 16 that is not zero. */
    HD_OPENCL_DYNAMIC_SHARED,
    /* A cl_mem that holds an hd_fault_record, whose `site` is zero until a thread fails. */
    HD_OPENCL_FAULT_RECORD,
    /* A cl_mem that holds an hd_opencl_output. */
    HD_OPENCL_OUTPUT,
    HD_OPENCL_SOURCE_COUNT
} hd_opencl_source;

/* One parameter of the entry point. It has only those that it uses, and perhaps none. */
typedef struct hd_opencl_parameter {
    uint32_t source;   /* an hd_opencl_source */
    uint32_t at, size; /* zero where the source does not speak of them */
} hd_opencl_parameter;

/* What printf writes to. OpenCL's own lacks too much of C's, so the host does the formatting.
 *
 * `capacity` bytes follow this header, and the first `used` of them hold one record for each call, with no
 * padding anywhere. A record is the format with its NUL, and then, in order, what its conversions consume:
 * - for %s, the text and a NUL, already cut to the precision; "(null)" for a null pointer;
 * - for %%, and for a format that ends inside a conversion, nothing;
 * - for a `*` and for any other conversion, 8 bytes: the bits of a double, or an integer or a pointer in the
 *   low bytes. An argument that the call lacks is zero.
 * A conversion is '%', any run of the characters of HD_OPENCL_FORMAT_MODIFIERS, and one more character.
 *
 * Launches append. The host sets `capacity`, and zeroes the other fields when it has taken the records. */
typedef struct hd_opencl_output {
    uint32_t used;
    uint32_t capacity; /* below 2^31 */
    uint32_t lost;     /* how many calls found no room */
    uint32_t reserved;
} hd_opencl_output;

#define HD_OPENCL_FORMAT_MODIFIERS "-+ #0123456789.*'hlLjzt"

/* The numbers are stored in bundles. */
typedef enum hd_opencl_feature {
    HD_OPENCL_DOUBLE,          /* cl_khr_fp64 */
    HD_OPENCL_ATOMICS_64,      /* cl_khr_int64_base_atomics */
    HD_OPENCL_LOCAL_BYTES,     /* shared variables, and what collectives add; dynamic bytes come on top */
    HD_OPENCL_CONSTANT_BYTES,  /* tables and strings, against CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE */
    HD_OPENCL_PARAMETER_BYTES, /* against CL_DEVICE_MAX_PARAMETER_SIZE, with 8 for each pointer */
    HD_OPENCL_FEATURE_COUNT
} hd_opencl_feature;

/* An image names each feature at most once, and only if it needs it. */
typedef struct hd_opencl_need {
    uint32_t feature;  /* an hd_opencl_feature */
    uint64_t bytes;    /* for the features that count them */
    const char *place; /* "sum.c:12": the first use, or the largest variable, or else the kernel */
} hd_opencl_need;

enum {
    /* Collectives, and barriers that threads may reach apart, take at most this much local memory for each
     * thread of the group (of the largest group, if the facts name none), and for one thread more. */
    HD_OPENCL_COLLECTIVE_BYTES_PER_THREAD = 16,
};

typedef struct hd_opencl_image {
    const char *text;
    const char *entry;
    bool fast_math;
    uint32_t parameter_count;
    hd_opencl_parameter *parameters; /* in the entry point's order */
    uint32_t need_count;
    hd_opencl_need *needs;
} hd_opencl_image;

/* Reading checks the enumerations, and the bounds of HD_OPENCL_LAUNCH_BYTES. The driver checks those of
 * HD_OPENCL_ARGUMENT_BYTES against the signature. */
void hd_code_opencl_image(hd_codec *codec, hd_opencl_image *image);

#endif
