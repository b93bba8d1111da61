#include "format/image.h"

void hd_code_image(hd_codec *codec, hd_image *image) {
    hd_code_texts(codec, &image->fault_sites, &image->fault_site_count);
    hd_code_span(codec, &image->code);
}
