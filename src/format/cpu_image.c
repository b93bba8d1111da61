#include "format/cpu_image.h"

void hd_code_cpu_image(hd_codec *codec, hd_cpu_image *image) {
    const hd_record record = hd_begin_record(codec);
    hd_code_machine_code(codec, &image->code);
    hd_code_u32(codec, &image->tile_width);
    hd_code_u64(codec, &image->scratch_bytes);
    hd_code_u32(codec, &image->thread_cost);
    hd_end_record(codec, record);
}
