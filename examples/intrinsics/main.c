/* Custom intrinsics: a function with its own code for one target, and a replaced built-in. */
#include "../example.h"

#include <heddle/heddle.h>

#include <inttypes.h>
#include <math.h>

static const hd_intrinsic_desc implementations[] = {
    /* The fallback, for every target that has nothing better. */
    {.name = "crc32c",
     .source = "unsigned crc32c(unsigned crc, unsigned char byte) {\n"
               "    crc ^= byte;\n"
               "    for (int bit = 0; bit < 8; bit++)\n"
               "        crc = (crc >> 1) ^ (crc & 1 ? 0x82f63b78 : 0);\n"
               "    return crc;\n"
               "}\n"},
    /* It serves x86-64-v3 and v4 too. */
    {.name = "crc32c",
     .target = "x86-64-v2",
     .source = "unsigned crc32c(unsigned crc, unsigned char byte) {\n"
               "    __asm__(\"crc32b %1, %0\" : \"+r\"(crc) : \"r\"(byte));\n"
               "    return crc;\n"
               "}\n"},
    /* Faster and less accurate. The other targets keep the built-in. */
    {.name = "expf",
     .target = "cuda",
     .source = "float expf(float x) {\n"
               "    __asm__(\"ex2.approx.ftz.f32 %0, %1;\" : \"=f\"(x) : \"f\"(x * 1.44269504f));\n"
               "    return x;\n"
               "}\n"},
};

int main(void) {
    enum { LENGTH = 9 };
    hd_context *context;
    hd_device *device;
    hd_program *program;
    hd_kernel *digest;
    hd_view checksum, growth, text;

    HD_CHECK(hd_context_create(NULL, &context));
    for (size_t i = 0; i < sizeof implementations / sizeof *implementations; i++)
        HD_CHECK(hd_context_add_intrinsic(context, &implementations[i]));
    HD_CHECK(hd_device_open(context, NULL, &device));
    HD_CHECK(hd_program_create(context, &(hd_program_desc){.path = KERNEL_FILE}, &program));
    HD_CHECK(hd_kernel_load(device, program, "digest", &digest));
    HD_CHECK(hd_alloc(device, HD_TYPE(uint32_t), HD_DIM(1), &checksum));
    HD_CHECK(hd_alloc(device, HD_TYPE(float), HD_DIM(1), &growth));
    HD_CHECK(hd_alloc(device, HD_TYPE(uint8_t), HD_DIM(LENGTH), &text));

    hd_stream *stream = hd_device_stream(device);
    uint32_t crc;
    float power;
    HD_CHECK(hd_upload(stream, text, "123456789", LENGTH));
    HD_CHECK(HD_LAUNCH(stream, digest, HD_RANGE(1), checksum, growth, text, LENGTH));
    HD_CHECK(hd_download(stream, &crc, sizeof crc, checksum));
    HD_CHECK(hd_download(stream, &power, sizeof power, growth));
    printf("CRC-32C %08" PRIx32 ", e^9 %.1f\n", crc, power);

    HD_RELEASE(checksum.buffer, growth.buffer, text.buffer, digest, program, device, context);
    return verdict(crc == 0xe3069283 && fabs(power / exp(LENGTH) - 1) < 1e-5);
}
