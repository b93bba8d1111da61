"""The benchmark's part `python`: from_python.py SELECTOR ROUNDS small|full"""

import statistics
import sys
import time
from pathlib import Path
from typing import Callable

import heddle
import numpy as np

MEBI = 1 << 20
FLAT_KIB = 1024


def print_target(is_met: bool, target: str) -> None:
    print(f"Target: {target}: {'met' if is_met else 'MISSED'}")


def seconds_of(work: Callable[[], None]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def own_kibibytes(field: str) -> int:
    return int(Path("/proc/self/status").read_text().split(f"\n{field}:")[1].split()[0])


def measure_memory(saxpy: heddle.Kernel, is_small: bool) -> None:
    """Comes first, while the peak is still that of its own array."""
    tiny = np.ones(1, np.float32)
    saxpy(tiny, tiny, 2.0)  # compiles for arguments that overlap
    array = np.ones(MEBI if is_small else 256 * MEBI, np.float32)
    before = own_kibibytes("VmRSS")
    saxpy(array, array, 2.0)
    growth = own_kibibytes("VmHWM") - before
    if not array.min() == array.max() == 3:
        sys.exit("heddle-bench: saxpy did not change the large array in place")
    print(f"{f'growth of the peak by passing {array.nbytes // MEBI} MiB':44}{growth:9} KiB")
    if not is_small:
        print_target(growth < FLAT_KIB, f"passing 1 GiB adds under {FLAT_KIB} KiB")


def measure_speed(saxpy: heddle.Kernel, rounds: int, is_small: bool) -> None:
    x = np.random.default_rng(1).random(4096 if is_small else 16 * MEBI, np.float32)
    ours, theirs, a = np.ones_like(x), np.ones_like(x), np.float32(0.5)

    def with_numpy() -> None:
        np.add(theirs, a * x, out=theirs)  # y += a * x

    turns: list[Callable[[], None]] = [lambda: saxpy(ours, x, a), with_numpy]
    best = [float("inf")] * len(turns)
    for _ in range(rounds):
        for index, work in enumerate(turns):
            time.sleep(0.01)  # until Heddle's workers have stopped spinning
            work()
            best[index] = min(best[index], seconds_of(work))
    if not np.array_equal(ours, theirs):  # halving is exact, so fusing changes nothing
        sys.exit("heddle-bench: saxpy's result differs from NumPy's")
    print(f"{f'saxpy on {x.size} floats':44}{best[0] * 1e3:9.2f} ms")
    print(f"{'y += a * x':44}{best[1] * 1e3:9.2f} ms  |{best[1] / best[0]:8.2f}x")
    y, x = ours[:1], x[:1]
    call = statistics.median(seconds_of(lambda: saxpy(y, x, a)) for _ in range(1001))
    print(f"{'a call on one float':44}{call * 1e6:9.1f} us")
    if not is_small:
        print_target(best[0] < best[1], "saxpy is faster than NumPy's")


def main(selector: str, rounds: str, size: str) -> None:
    saxpy = heddle.load(Path(__file__).resolve().parents[1] / "examples/saxpy.c", "saxpy", device=selector)
    print(f"\nFrom Python {sys.version.split()[0]}, with NumPy {np.__version__}")
    measure_memory(saxpy, size == "small")
    measure_speed(saxpy, int(rounds), size == "small")


if __name__ == "__main__":
    main(*sys.argv[1:])
