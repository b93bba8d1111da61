// The build compiles this file for every kind of device. The program that ships does not read it.
#include <heddle/kernel.h>

#include "mandelbrot.h"

HD_KERNEL void draw(hd_view_u8 text) {
    int column = hd_global_id().x, row = hd_global_id().y;
    HD_AT(text, column, row) = mandelbrot(column, row);
}
