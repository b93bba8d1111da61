/* Writes the PTX of the library's own kernel, for ptxas to judge. */
#include "driver/cuda/mover.h"

#include <stdio.h>

int main(void) {
    return fputs(hd_cuda_mover_ptx, stdout) == EOF || fflush(stdout) != 0;
}
