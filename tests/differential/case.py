"""A kernel with its launch, in terms that both the library and `heddle run` can be given."""

import functools
import math
from dataclasses import dataclass
from typing import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

Extent = tuple[int, int, int]
WARP_SIZE = 32


def _mix(state: NDArray[np.uint64]) -> NDArray[np.uint64]:
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        state = (state ^ state >> np.uint64(shift)) * np.uint64(factor)
    return state


@functools.lru_cache(maxsize=256)
def _random_bytes(name: str, dtype: str, count: int) -> bytes:
    """What `heddle run` makes of NAME=random:COUNT: SplitMix64, seeded by the name."""
    step = np.uint64(0x9E3779B97F4A7C15)
    state = np.zeros(1, np.uint64)
    for letter in name.encode():
        state = _mix(state + step) ^ np.uint64(letter)
    bits = _mix(state + step * np.arange(1, count + 1, dtype=np.uint64))
    element = np.dtype(dtype)
    if element.kind == "f":
        precision = np.finfo(element).nmant + 1
        return bytes(((bits >> np.uint64(64 - precision)) / 2.0**precision).astype(element).tobytes())
    bits ^= np.uint64((element.kind == "i") << 63)
    return bytes((bits >> np.uint64(64 - 8 * element.itemsize)).astype(element).tobytes())


def _spell(extent: Extent) -> str:
    return ",".join(map(str, extent[: 3 if extent[2] > 1 else 2 if extent[1] > 1 else 1]))


@dataclass(frozen=True)
class Scalar:
    name: str
    value: int


@dataclass(frozen=True)
class Buffer:
    name: str
    dtype: str  # NumPy's name. Floats that a kernel writes are whole numbers.
    size: Extent
    is_random: bool
    is_output: bool

    def contents(self) -> bytes:
        count = math.prod(self.size)
        if self.is_random:
            return _random_bytes(self.name, self.dtype, count)
        return bytes(count * np.dtype(self.dtype).itemsize)

    def elements(self, contents: bytes) -> NDArray[np.generic]:
        return np.frombuffer(contents, self.dtype)

    def rows(self, contents: bytes) -> list[str]:
        """As --print writes them."""
        rows = self.elements(contents).reshape(-1, self.size[0])
        return [" ".join(str(int(element)) for element in row) for row in rows]


@dataclass(frozen=True)
class Case:
    name: str
    definitions: tuple[str, ...]  # the kernel is the last
    arguments: tuple[Scalar | Buffer, ...]
    range: Extent
    group: Extent | None
    shared_bytes: int

    @property
    def outputs(self) -> list[Buffer]:
        return [argument for argument in self.arguments if isinstance(argument, Buffer) and argument.is_output]

    def run_line(self) -> str:
        words = [self.name, "--range", _spell(self.range)]
        if self.group:
            words += ["--group", _spell(self.group)]
        if self.shared_bytes:
            words += ["--shared", str(self.shared_bytes)]
        for argument in self.arguments:
            if isinstance(argument, Scalar):
                words.append(f"{argument.name}={argument.value}")
            else:
                words.append(f"{argument.name}={'random' if argument.is_random else 'zeros'}:{_spell(argument.size)}")
        return " ".join(words)

    def as_conformance_file(self, remark: str, expected: Sequence[bytes] | None) -> str:
        """Without `expected`, the file only demands that the launch succeeds."""
        lines = [f"//   {line}" if index else f"// {line}" for index, line in enumerate(remark.splitlines())]
        lines.append(f"// run: {self.run_line()}")
        if expected is not None:
            lines[-1] += "".join(f" --print {buffer.name}" for buffer in self.outputs)
            lines += [f"// out: {row}" for buffer, data in zip(self.outputs, expected) for row in buffer.rows(data)]
        return "\n".join([*lines, source_of([self])])


def source_of(cases: Iterable[Case]) -> str:
    """One file with all the kernels. What several of them define stands once."""
    definitions = dict.fromkeys(text for case in cases for text in case.definitions)
    includes = [text for text in definitions if text.startswith("#include")]
    others = [text for text in definitions if text not in includes]
    return "\n\n".join(["\n".join(["#include <heddle/kernel.h>", *includes]), *others]) + "\n"
