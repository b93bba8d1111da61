#include <heddle/kernel.h>

HD_KERNEL void empty(int n) {
    (void)n;
}
