#include "format/image.h"

void hd_code_image(hd_codec *codec, hd_image *image) {
    const hd_record record = hd_begin_record(codec);
    hd_code_texts(codec, &image->fault_sites, &image->fault_site_count);
    hd_code_span(codec, &image->code);
    hd_end_record(codec, record);
}
