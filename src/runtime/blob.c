#include "runtime/blob.h"

static void destroy_blob(hd_object *object) {
    hd_bytes_free(&((hd_blob *)object)->bytes);
}

static const hd_class blob_class = {.name = "blob", .destroy = destroy_blob};

hd_blob *hd_blob_create(void) {
    return hd_object_create(&blob_class, sizeof(hd_blob), NULL);
}

const char *hd_blob_data(const hd_blob *blob) {
    return hd_is_a(blob, &blob_class) ? hd_bytes_text(&blob->bytes) : "";
}

size_t hd_blob_size(const hd_blob *blob) {
    return hd_is_a(blob, &blob_class) ? blob->bytes.size : 0;
}
