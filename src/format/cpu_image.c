#include "format/cpu_image.h"

void hd_code_cpu_image(hd_codec *codec, hd_cpu_image *image) {
    hd_code_span(codec, &image->text);
    hd_code_span(codec, &image->table);
    image->fixups = hd_code_array(codec, image->fixups, &image->fixup_count, sizeof *image->fixups);
    for (uint32_t i = 0; i < image->fixup_count; i++) {
        hd_code_u32(codec, &image->fixups[i].offset);
        hd_code_optional_text(codec, &image->fixups[i].import);
        hd_code_require(codec, image->fixups[i].offset + sizeof(uint64_t) <= image->table.size);
    }
    hd_code_u32(codec, &image->entry);
    hd_code_u32(codec, &image->tile_width);
    hd_code_u64(codec, &image->scratch_bytes);
    hd_code_u32(codec, &image->thread_cost);
    hd_code_require(codec, image->entry < image->text.size);
}
