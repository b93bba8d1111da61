#include "driver/opencl/output.h"

#include "base/environment.h"
#include "driver/dispatch.h"
#include "format/opencl_image.h"

#include <stdio.h>
#include <string.h>

/* ---- Formatting ---- */

/* A kernel can write anything to the buffer, so what is taken from `rest` is never trusted. */
static const char *take_text(hd_span *rest) {
    const uint8_t *text = rest->data, *end = memchr(text, '\0', rest->size);
    *rest = end ? (hd_span){end + 1, rest->size - (size_t)(end + 1 - text)} : (hd_span){text, 0};
    return end ? (const char *)text : "";
}

static uint64_t take_bits(hd_span *rest) {
    uint64_t bits = 0;
    const size_t size = rest->size < sizeof bits ? rest->size : sizeof bits;
    memcpy(&bits, rest->data, size);
    *rest = (hd_span){rest->data + size, rest->size - size};
    return bits;
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
static void print(const char *format, ...) {
    va_list values;
    va_start(values, format);
    (void)hd_output_print(format, values);
    va_end(values);
}
#pragma GCC diagnostic pop

/* A conversion without its letter, with numbers for its stars, and with no length but h and hh. */
typedef struct conversion {
    hd_bytes text;
    bool is_long;
} conversion;

static conversion read_modifiers(const char *modifiers, size_t count, hd_span *rest) {
    conversion read = {0};
    hd_bytes_append(&read.text, "%", 1);
    for (size_t i = 0; i < count; i++) {
        const bool is_precision = modifiers[i] == '.' && modifiers[i + 1] == '*';
        if (is_precision || modifiers[i] == '*') {
            const int32_t number = (int32_t)take_bits(rest);
            if (!is_precision || number >= 0)
                hd_bytes_print(&read.text, "%s%d", is_precision ? "." : "", number);
            i += is_precision;
        } else if (strchr("lLjzt", modifiers[i])) {
            read.is_long = true;
        } else {
            hd_bytes_append(&read.text, &modifiers[i], 1);
        }
    }
    return read;
}

static void print_value(conversion *how, char letter, hd_span *rest) {
    const bool is_integer = strchr("diouxXbB", letter), is_long = is_integer && how->is_long;
    hd_bytes_print(&how->text, "%s%c", is_long ? "ll" : "", letter);
    const char *format = how->text.failed ? "" : hd_bytes_text(&how->text);
    if (letter == 's') {
        print(format, take_text(rest));
        return;
    }
    const uint64_t bits = take_bits(rest);
    double real = 0;
    memcpy(&real, &bits, sizeof real);
    if (is_long)
        print(format, (long long)bits);
    else if (is_integer || letter == 'c')
        print(format, (int)bits);
    else if (letter == 'p')
        print(format, (void *)(uintptr_t)bits);
    else if (strchr("aAeEfFgG", letter))
        print(format, real);
    else if (letter != 'n')
        print("%s", format);
}

static void print_record(hd_span *rest) {
    for (const char *format = take_text(rest); *format;) {
        const size_t plain = strcspn(format, "%");
        print("%.*s", (int)plain, format);
        if (format[plain] == '\0')
            return;
        const char *modifiers = format + plain + 1;
        const size_t count = strspn(modifiers, HD_OPENCL_FORMAT_MODIFIERS);
        const char letter = modifiers[count];
        if (letter == '\0')
            return;
        conversion how = read_modifiers(modifiers, count, rest);
        if (letter == '%')
            print("%%");
        else
            print_value(&how, letter, rest);
        hd_bytes_free(&how.text);
        format = modifiers + count + 1;
    }
}

static void print_records(hd_span records) {
    while (records.size > 0) {
        flockfile(stdout);
        print_record(&records);
        funlockfile(stdout);
    }
    hd_output_flush();
}

/* ---- Buffers ---- */

static uint32_t capacity_on(const hd_opencl_device *device) {
    return (uint32_t)((size_t)hd_smaller(HD_OPENCL_OUTPUT_BYTES, (int64_t)device->traits.max_buffer_bytes) -
                      sizeof(hd_opencl_output));
}

hd_status hd_opencl_create_output(const hd_opencl_device *device, cl_command_queue queue, cl_mem *output) {
    const hd_opencl_output header = {.capacity = capacity_on(device)};
    cl_mem made = NULL;
    HD_TRY(hd_opencl_create_buffer(device, CL_MEM_READ_WRITE, sizeof header + header.capacity, NULL, &made));
    const hd_status status =
        HD_CL_CALL(clEnqueueFillBuffer, queue, made, &header, sizeof header, 0, sizeof header, 0, NULL, NULL);
    if (status == HD_OK)
        *output = made;
    else
        hd_cl.clReleaseMemObject(made);
    return status;
}

cl_int hd_opencl_write_output(const hd_opencl_device *device, cl_mem output, uint32_t *lost) {
    hd_opencl_output header = {0};
    cl_int result =
        hd_cl.clEnqueueReadBuffer(device->chores, output, CL_TRUE, 0, sizeof header, &header, 0, NULL, NULL);
    const size_t used = (size_t)hd_smaller(header.used, capacity_on(device));
    *lost = header.lost;
    if (result != CL_SUCCESS || used == 0)
        return result;
    void *records = hd_cl.clEnqueueMapBuffer(device->chores, output, CL_TRUE, CL_MAP_READ, sizeof header,
                                             used, 0, NULL, NULL, &result);
    if (result != CL_SUCCESS)
        return result;
    print_records((hd_span){records, used});
    result = hd_cl.clEnqueueUnmapMemObject(device->chores, output, records, 0, NULL, NULL);
    return result == CL_SUCCESS ? hd_cl.clFinish(device->chores) : result;
}
