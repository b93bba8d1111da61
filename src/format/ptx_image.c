#include "format/ptx_image.h"

const hd_ptx_target *hd_ptx_target_for(uint32_t sm, uint32_t driver_version) {
    static const hd_ptx_target targets[] = {{90, 78, 11080}, {89, 78, 11080}, {87, 74, 11040},
                                            {86, 71, 11010}, {80, 70, 11000}, {75, 63, 10000},
                                            {72, 63, 10000}, {70, 63, 10000}};
    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++)
        if (targets[i].sm <= sm && targets[i].driver_version <= driver_version)
            return &targets[i];
    return NULL;
}

void hd_code_ptx_image(hd_codec *codec, hd_ptx_image *image) {
    const hd_record record = hd_begin_record(codec);
    hd_code_text(codec, &image->text);
    hd_code_text(codec, &image->entry);
    hd_code_u32(codec, &image->moved_shared_bytes);
    hd_end_record(codec, record);
}
