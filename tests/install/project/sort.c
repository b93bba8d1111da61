#include <heddle/algorithms.h>

int main(void) {
    int keys[] = {3, 1, 2};
    hd_context *context;
    hd_device *device;
    hd_view view;
    HD_CHECK(hd_context_create(NULL, &context));
    HD_CHECK(hd_device_open(context, "cpu", &device));
    HD_CHECK(hd_wrap(device, keys, HD_TYPE(int), HD_DIM(3), &view));
    HD_CHECK(hd_sort(hd_device_stream(device), view, NULL));
    HD_RELEASE(view.buffer, device, context);
    printf("%d %d %d\n", keys[0], keys[1], keys[2]);
}
