"""The heat solver, under Open MPI's mpirun. All ranks are on this machine."""

import os

import numpy as np
from numpy.typing import NDArray

from examples.case import Case, Word

# Neither two nor three ranks divide this size, and in these steps heat crosses from any block to every other.
SIZE, STEPS = 23, 30

THIS_MACHINE_ONLY = {
    "OMPI_MCA_plm": "isolated",  # start no ssh
    "OMPI_MCA_ras": "^slurm,gridengine",  # take no nodes from a batch job that the tests run in
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",  # shared memory
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",  # containers forbid reading another process
    "OMPI_MCA_osc": "sm",
    "HWLOC_COMPONENTS": "-gl,-opencl",  # look for no displays and no GPUs
}
# Ranks share the processors with each other and with other tests.
CROWDED = {"OMPI_MCA_hwloc_base_binding_policy": "none", "OMPI_MCA_mpi_yield_when_idle": "1"}


def plain_solution(size: int, steps: int) -> NDArray[np.float64]:
    """The whole plate in one array, with no blocks."""
    y, x = np.mgrid[1 : size + 1, 1 : size + 1] * np.pi / (size + 1)
    field = 0.6 * np.sin(x) * np.sin(y) + 0.25 * np.sin(2 * x) * np.sin(3 * y) + 0.15 * np.sin(9 * x) * np.sin(4 * y)
    for _ in range(steps):
        around = np.pad(field, 1)
        field = field + (around[1:-1, :-2] + around[1:-1, 2:] + around[:-2, 1:-1] + around[2:, 1:-1] - 4 * field) / 8
    return field


class HeatCase(Case):
    def setUp(self) -> None:
        super().setUp()
        self.environment |= THIS_MACHINE_ONLY | CROWDED | {"TMPDIR": str(self.folder)}

    def mpirun(self, ranks: int, *arguments: Word) -> list[Word]:
        solver = self.example("heat_mpi")
        as_root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
        return [os.environ["HEDDLE_MPIRUN"], *as_root, "--oversubscribe", "--timeout", 200, "-n", ranks, solver, *arguments]

    def field(self, rows: int, columns: int, *devices: str, size: int = SIZE) -> bytes:
        """The result on so many ranks, once it has been compared with NumPy's."""
        output = self.verified(*self.mpirun(rows * columns, size, STEPS, *devices))
        self.assertIn(f"on {rows} x {columns} ranks", output)
        field = np.load(self.folder / "heat.npy")
        (self.folder / "heat.npy").unlink()
        self.assertEqual((field.shape, field.dtype), ((size, size), np.float32))
        np.testing.assert_allclose(field, plain_solution(size, STEPS), rtol=0, atol=1e-6)
        return bytes(field.data)


class Ranks(HeatCase):
    def test_one_two_and_four_ranks_give_the_same_bits(self):
        alone = self.field(1, 1)
        self.assertEqual(self.field(2, 1), alone)
        self.assertEqual(self.field(2, 2), alone)

    def test_blocks_that_have_no_interior(self):
        self.field(3, 2, size=6)


class Devices(HeatCase):
    def test_ranks_on_different_kinds_of_device(self):
        self.assertEqual(self.field(2, 2, os.environ["HEDDLE_DEVICE"], "cpu", "sim"), self.field(1, 1, "cpu"))


class Usage(HeatCase):
    def setUp(self) -> None:
        super().setUp()
        self.environment["OMPI_MCA_odls_base_sigkill_timeout"] = "0"  # else each failure takes seconds

    def test_too_many_ranks(self):
        self.refused(self.mpirun(4, 3), 2, "4 ranks need a SIZE of at least 4")

    def test_one_rank_that_fails_ends_all(self):
        self.refused(self.mpirun(2, SIZE, STEPS, "cpu", "abacus"), 1, "abacus")

    def test_a_file_that_cannot_be_written(self):
        (self.folder / "heat.npy").mkdir()
        self.refused(self.mpirun(2, SIZE, 1), 1, "cannot write heat.npy: ")
