/* One rank's block of the plate, on that rank's device. */
#ifndef BLOCK_H
#define BLOCK_H

#include <heddle/heddle.h>

#include <mpi.h>

/* The order in which MPI lists a rank's neighbours. */
enum { TOP, BOTTOM, LEFT, RIGHT, SIDES };

typedef struct block {
    MPI_Comm ranks;
    int width, height;
    hd_kernel *diffuse;
    hd_stream *compute, *transfer;
    hd_view now, next;     /* the cells, with a halo of one cell around them */
    hd_view outbox, inbox; /* host memory, with a row for each side */
} block;

/* `ranks` is a Cartesian communicator of rows and columns. `cells` holds width x height temperatures, and
 * both are at least 2. Beyond the plate's edge the temperature is 0. All four functions exit if they fail. */
block block_create(MPI_Comm ranks, hd_device *device, int width, int height, const float *cells);
/* Takes a step in time, together with the neighbours. It returns before the device has finished. */
void block_step(block *self);
/* Waits for the steps, and fills `cells`. */
void block_read(const block *self, float *cells);
void block_destroy(block *self);

#endif
