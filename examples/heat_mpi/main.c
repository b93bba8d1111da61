/* Heat spreads through a square plate that is cut into a block for each MPI rank. Writes heat.npy.
 *
 *     mpirun -n 4 heddle-example-heat_mpi [SIZE [STEPS [DEVICE...]]]
 *
 * The ranks of each machine take the devices in turn, as in `cuda:0 cuda:1`.
 * Shows, in block.c: halos as slices, page-locked memory, and two streams that overlap transfers with work.
 */
#include "../example.h"
#include "block.h"

#include <math.h>

/* The plate starts as a sum of standing waves. A step shrinks each by a known factor, which gives the check.
 */
static double exact_temperature(int x, int y, int size, int steps) {
    static const struct {
        int across, down;
        double height;
    } waves[] = {{1, 1, 0.6}, {2, 3, 0.25}, {9, 4, 0.15}};
    double sum = 0;
    for (size_t i = 0; i < sizeof waves / sizeof *waves; i++) {
        const double a = M_PI * waves[i].across / (size + 1), b = M_PI * waves[i].down / (size + 1);
        sum += waves[i].height * sin(a * (x + 1)) * sin(b * (y + 1)) * pow((2 + cos(a) + cos(b)) / 4, steps);
    }
    return sum;
}

static hd_device *open_own_device(char **selectors, int count) {
    MPI_Comm machine;
    int rank;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &rank);
    MPI_Comm_free(&machine);

    hd_context *context;
    hd_device *device;
    HD_CHECK(hd_context_create(NULL, &context));
    HD_CHECK(hd_device_open(context, count > 0 ? selectors[rank % count] : NULL, &device));
    HD_RELEASE(context); /* The device holds it. */
    return device;
}

/* Each rank writes its own part of one NumPy file. */
static void save(const char *path, const float *cells, int size, const int extent[2], const int start[2],
                 int rank) {
    enum { HEADER = 128 };
    char fields[HEADER], header[HEADER + 1];
    snprintf(fields, sizeof fields, "{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d)}", size,
             size);
    snprintf(header, sizeof header, "\x93NUMPY\1%c%c%c%-117.117s\n", 0, HEADER - 10, 0, fields);
    MPI_Datatype part;
    MPI_Type_create_subarray(2, (int[]){size, size}, extent, start, MPI_ORDER_C, MPI_FLOAT, &part);
    MPI_Type_commit(&part);

    MPI_File file;
    const int error =
        MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    if (error != MPI_SUCCESS) {
        char reason[MPI_MAX_ERROR_STRING];
        MPI_Error_string(error, reason, &(int){0});
        fprintf(stderr, "cannot write %s: %s\n", path, reason);
        exit(EXIT_FAILURE);
    }
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    MPI_File_set_size(file, 0);
    MPI_File_write_all(file, header, rank == 0 ? HEADER : 0, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_set_view(file, HEADER, MPI_FLOAT, part, "native", MPI_INFO_NULL);
    MPI_File_write_all(file, cells, extent[0] * extent[1], MPI_FLOAT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Type_free(&part);
}

int main(int argc, char **argv) {
    /* Heddle has threads, but they never call MPI. An error of MPI's ends all ranks. */
    int threading, count, rank, shape[2] = {0, 0}, place[2], start[2], extent[2];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    const int size = number_argument(argc, argv, 1, "SIZE", 1024, 32768);
    const int steps = number_argument(argc, argv, 2, "STEPS", 1000, 1 << 30);

    MPI_Comm ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    MPI_Dims_create(count, 2, shape);
    MPI_Cart_create(MPI_COMM_WORLD, 2, shape, (int[]){false, false}, false, &ranks);
    MPI_Comm_rank(ranks, &rank);
    MPI_Cart_coords(ranks, rank, 2, place);
    if (size < 2 * shape[0]) {
        if (rank == 0)
            fprintf(stderr, "%s: %d ranks need a SIZE of at least %d\n", argv[0], count, 2 * shape[0]);
        MPI_Finalize();
        return 2;
    }
    for (int axis = 0; axis < 2; axis++) {
        start[axis] = size * place[axis] / shape[axis];
        extent[axis] = size * (place[axis] + 1) / shape[axis] - start[axis];
    }

    const int top = start[0], left = start[1], height = extent[0], width = extent[1];
    float *cells = new_array((int64_t)width * height, sizeof *cells);
    for (int i = 0; i < width * height; i++)
        cells[i] = (float)exact_temperature(left + i % width, top + i / width, size, 0);

    hd_device *device = open_own_device(argv + 3, argc - 3);
    block own = block_create(ranks, device, width, height, cells);
    const double started = MPI_Wtime();
    for (int step = 0; step < steps; step++)
        block_step(&own);
    block_read(&own, cells);
    const double seconds = MPI_Wtime() - started;
    block_destroy(&own);
    HD_RELEASE(device);
    save("heat.npy", cells, size, extent, start, rank);

    /* A step may round each cell by about 2^-24. */
    int is_right = true;
    for (int i = 0; i < width * height; i++)
        is_right &= fabs(cells[i] - exact_temperature(left + i % width, top + i / width, size, steps)) <
                    (steps + 1) * 1e-7;
    MPI_Allreduce(MPI_IN_PLACE, &is_right, 1, MPI_INT, MPI_LAND, ranks);
    if (rank == 0) {
        printf("Wrote heat.npy, %d x %d: %d steps on %d x %d ranks took %.2f s.\n", size, size, steps,
               shape[0], shape[1], seconds);
        verdict(is_right);
    }
    free(cells);
    MPI_Comm_free(&ranks);
    MPI_Finalize();
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
