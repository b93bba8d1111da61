#include "format/opencl_image.h"

static void code_parameter(hd_codec *codec, hd_opencl_parameter *parameter) {
    hd_code_u32(codec, &parameter->source);
    hd_code_u32(codec, &parameter->at);
    hd_code_u32(codec, &parameter->size);
    hd_code_require(codec, parameter->source < HD_OPENCL_SOURCE_COUNT);
    hd_code_require(codec, parameter->source != HD_OPENCL_LAUNCH_BYTES ||
                               (uint64_t)parameter->at + parameter->size <= sizeof(hd_opencl_launch));
}

static void code_need(hd_codec *codec, hd_opencl_need *need) {
    hd_code_u32(codec, &need->feature);
    hd_code_u64(codec, &need->bytes);
    hd_code_text(codec, &need->place);
    hd_code_require(codec, need->feature < HD_OPENCL_FEATURE_COUNT);
}

void hd_code_opencl_image(hd_codec *codec, hd_opencl_image *image) {
    const hd_record record = hd_begin_record(codec);
    hd_code_text(codec, &image->text);
    hd_code_text(codec, &image->entry);
    hd_code_bool(codec, &image->fast_math);
    image->parameters =
        hd_code_array(codec, image->parameters, &image->parameter_count, sizeof *image->parameters);
    for (uint32_t i = 0; i < image->parameter_count; i++)
        code_parameter(codec, &image->parameters[i]);
    image->needs = hd_code_array(codec, image->needs, &image->need_count, sizeof *image->needs);
    for (uint32_t i = 0; i < image->need_count; i++)
        code_need(codec, &image->needs[i]);
    hd_end_record(codec, record);
}
