"""The examples check their own results. These tests run them, at sizes that no group or pitch divides."""

import struct
import zlib
from pathlib import Path

import numpy as np

from examples.case import BUILD, ROOT, Case

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


def write_noise(path: Path, width: int, height: int) -> None:
    """An RGB picture whose pixels are alike enough for the filter to mix them."""

    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    rows = np.random.default_rng(1).integers(100, 160, (height, 3 * width), np.uint8)
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows))
    path.write_bytes(PNG_SIGNATURE + chunk(header) + chunk(pixels) + chunk(b"IEND"))


def picture_size(path: Path) -> tuple[int, ...]:
    return struct.unpack(">II", path.read_bytes().removeprefix(PNG_SIGNATURE)[8:16])


class Small(Case):
    def test_saxpy(self):
        self.assertEqual(self.output(self.example("saxpy"), folder=ROOT / "examples"), "6 9 12\n")

    def test_filter(self):
        write_noise(self.folder / "in.png", 23, 11)
        self.assertIn("Rows of 69 bytes", self.verified(self.example("filter"), "in.png"))
        self.assertEqual(picture_size(self.folder / "filter.png"), (23, 11))

    def test_matmul(self):
        self.assertIn("19 x 37 times 37 x 21", self.verified(self.example("matmul"), 19, 37, 21))

    def test_nbody(self):
        self.assertIn("256 stars, 3 steps", self.verified(self.example("nbody"), 200, 3))
        self.assertEqual(picture_size(self.folder / "nbody.png"), (960, 640))

    def test_monte_carlo(self):
        self.assertIn("the formula gives 8.141.", self.verified(self.example("monte_carlo"), 501))

    def test_transformer(self):
        self.assertIn("3 tokens", self.verified(self.example("transformer"), 3))

    def test_two_devices(self):
        output = self.verified(self.example("two_devices"), 1001)
        self.assertIn(f"Opened {self.environment['HEDDLE_DEVICE']}:0", output)
        self.assertIn("871 takes the most steps: 178.", output)

    def test_bundle(self):
        needs_compiler = self.environment["HEDDLE_DEVICE"] == "sim"
        self.environment["HEDDLE_COMPILER"] = str(BUILD / "lib" / ("heddle-compiler" if needs_compiler else "absent"))
        self.assertIn("@" * 50, self.verified(self.example("bundle")))

    def test_intrinsics(self):
        self.assertIn("CRC-32C e3069283, e^9 8103.1\n", self.verified(self.example("intrinsics")))


class Edges(Case):
    def test_the_smallest_sizes(self):
        write_noise(self.folder / "dot.png", 1, 1)
        self.verified(self.example("filter"), "dot.png")
        self.verified(self.example("matmul"), 1)
        self.verified(self.example("monte_carlo"), 1)
        self.verified(self.example("two_devices"), 1)

    def test_more_tokens_than_a_group_has_threads(self):
        self.verified(self.example("transformer"), 70)


class Usage(Case):
    def test_the_demo(self):
        self.output(self.program("heddle-demo"))
        self.assertTrue((self.folder / "weave.png").read_bytes().startswith(PNG_SIGNATURE))

    def test_wrong_numbers(self):
        for word in ("0", "-3", "32769", "ten", "1.5", "", "9" * 30):
            self.refused([self.example("matmul"), 4, word], 2, f"argument 2 is INNER, from 1 to 32768, not '{word}'")

    def test_wrong_pictures(self):
        write_noise(self.folder / "cut.png", 23, 11)
        (self.folder / "cut.png").write_bytes((self.folder / "cut.png").read_bytes()[:200])
        for name in ("absent.png", "cut.png"):
            self.refused([self.example("filter"), name], 1, f"cannot read {name}: ")

    def test_a_wrong_device(self):
        self.refused([self.example("two_devices"), 10, "cpu", "abacus"], 1, "abacus")


class Defaults(Case):
    """As a reader runs them: with no arguments."""

    def test_filter(self):
        self.verified(self.example("filter"))

    def test_matmul(self):
        self.verified(self.example("matmul"))

    def test_nbody(self):
        self.verified(self.example("nbody"))

    def test_monte_carlo(self):
        self.verified(self.example("monte_carlo"))

    def test_transformer(self):
        self.verified(self.example("transformer"))

    def test_two_devices(self):
        self.assertIn("837799 takes the most steps: 524.", self.verified(self.example("two_devices")))
