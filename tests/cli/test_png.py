"""PNG files, against an encoder and a decoder that follow the specification and use no libpng."""

import os
import struct
import unittest
import zlib
from typing import Any

import numpy as np

from cli.case import FAILED, WRONG_USAGE, Case, keep

SIGNATURE = b"\x89PNG\r\n\x1a\n"
COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}
ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)]
RGBA = np.random.default_rng(1).integers(0, 256, (9, 11, 4), np.uint8)
RGB, GREY = RGBA[..., :3], RGBA[..., :1]


def chunk(kind: bytes, data: bytes = b"") -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def assemble(width: int, height: int, depth: int, colour: int, rows: bytes, extra: bytes = b"", lace: int = 0) -> bytes:
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, lace))
    return SIGNATURE + header + extra + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND")


def encode(pixels: Any, extra: bytes = b"", interlaced: bool = False) -> bytes:
    parts = [pixels[y::down, x::across] for x, y, across, down in ADAM7] if interlaced else [pixels]
    rows = b"".join(b"\0" + row.astype(f">u{pixels.itemsize}").tobytes() for part in parts for row in part)
    height, width, channels = pixels.shape
    return assemble(width, height, 8 * pixels.itemsize, COLOUR_TYPES[channels], rows, extra, interlaced)


def decode(file: bytes) -> Any:
    width, height, depth, colour = struct.unpack(">IIBB", file[16:26])
    channels = {code: count for count, code in COLOUR_TYPES.items()}[colour]
    packed, at = b"", len(SIGNATURE)
    while at < len(file):
        length, kind = struct.unpack(">I4s", file[at : at + 8])
        packed += file[at + 8 : at + 8 + length] if kind == b"IDAT" else b""
        at += length + 12
    step = channels * depth // 8
    rows = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(height, -1)
    out = np.zeros((height + 1, (width + 1) * step), int)
    for y, x in np.ndindex(height, width * step):
        left, up, corner = out[y + 1, x], out[y, x + step], out[y, x]
        paeth = min((left, up, corner), key=lambda value: abs(left + up - corner - value))
        out[y + 1, x + step] = (rows[y, x + 1] + (0, left, up, (left + up) // 2, paeth)[rows[y, 0]]) % 256
    return out[1:, step:].astype(np.uint8).view(f">u{depth // 8}").reshape(height, width, channels)


@unittest.skipUnless(os.environ.get("HEDDLE_HAS_PNG") == "1", "heddle was built without libpng")
class Png(Case):
    def setUp(self) -> None:
        super().setUp()
        self.environment["HEDDLE_CACHE_DIR"] = os.environ["HEDDLE_TEST_CACHE"]

    def loaded(self, element: str, file: bytes, prefix: str = "") -> Any:
        self.write("in.png", file)
        self.output(*keep(element, prefix + "in.png"), "--save", "data=out.npy")
        return np.load(self.folder / "out.npy")

    def saved(self, element: str, array: Any) -> Any:
        np.save(self.folder / "in.npy", array)
        self.output(*keep(element, "in.npy"), "--save", "data=out.PNG")
        return decode((self.folder / "out.PNG").read_bytes())

    def same(self, actual: Any, expected: Any) -> None:
        self.assertEqual(actual.shape, expected.shape)
        np.testing.assert_array_equal(actual, expected)

    def test_numbers_keep_the_channels_of_the_file(self) -> None:
        for channels in COLOUR_TYPES:
            for element, factor in (("uint8_t", 1), ("uint16_t", 251)):
                pixels = RGBA[..., :channels].astype(element[:-2]) * factor
                self.same(self.loaded(element, encode(pixels)), pixels.squeeze())
                self.same(self.saved(element, pixels.squeeze()), pixels)

    def test_floats_run_from_zero_to_one(self) -> None:
        self.same(self.loaded("float", encode(RGB)), RGB / np.float32(255))
        self.same(self.saved("float", RGB / np.float32(255)), RGB)
        extremes = np.array([-1, np.nan, 0.5, 2, np.inf], np.float32)
        self.same(self.saved("float", extremes), np.array([0, 0, 128, 255, 255]).reshape(1, 5, 1))

    def test_pixel_types_choose_their_channels(self) -> None:
        opaque = np.dstack([RGB, np.full_like(GREY, 255)])
        for element in ("hd_uchar4", "uint32_t"):
            self.same(self.loaded(element, encode(RGB)).view(np.uint8).reshape(opaque.shape), opaque)
        self.same(self.loaded("hd_uchar3", encode(RGBA)).view(np.uint8).reshape(RGB.shape), RGB)
        self.same(self.loaded("hd_uchar3", encode(GREY)).view(np.uint8).reshape(RGB.shape), GREY.repeat(3, 2))
        floats = self.loaded("hd_float4", encode(RGB))
        self.same(floats.view(np.float32).reshape(opaque.shape), opaque / np.float32(255))
        self.same(self.saved("hd_float4", floats), opaque)
        self.same(self.saved("hd_uchar3", RGB), RGB)
        self.same(self.saved("uint32_t", RGBA.view(np.uint32)[..., 0]), RGBA)

    def test_grey_is_the_brightness(self) -> None:
        brightness = RGB @ np.array([0.2126, 0.7152, 0.0722]) / 255
        np.testing.assert_allclose(self.loaded("float", encode(RGBA), "grey:"), brightness, atol=1.01 / 255)
        self.refused(WRONG_USAGE, keep("hd_uchar3", "grey:in.png"), "grey:", "holds 3")

    def test_files_as_programs_save_them(self) -> None:
        gamma, profile = chunk(b"gAMA", struct.pack(">I", 45455)), chunk(b"iCCP", b"doubtful\0\0no profile")
        self.same(self.loaded("uint8_t", encode(RGB, gamma + profile, interlaced=True) + b"more"), RGB)
        self.same(self.loaded("float", encode(RGB, gamma), "grey:"), self.loaded("float", encode(RGB), "gray:"))
        self.same(self.loaded("float", encode(RGB, interlaced=True)), RGB / np.float32(255))
        self.same(self.loaded("uint8_t", encode(RGB.astype(np.uint16) * 257)), RGB)
        self.same(self.loaded("uint8_t", assemble(3, 1, 1, 0, b"\0\xa0")), np.array([[255, 0, 255]]))
        palette = chunk(b"PLTE", bytes(range(1, 7))) + chunk(b"tRNS", b"\x80")
        file = assemble(2, 1, 4, 3, b"\0\x10", palette)
        self.same(self.loaded("uint8_t", file), np.array([[[4, 5, 6, 255], [1, 2, 3, 128]]]))
        self.same(self.loaded("hd_uchar3", file).view(np.uint8), np.array([[4, 5, 6, 1, 2, 3]]))

    def test_broken_files(self) -> None:
        whole = encode(RGB)
        cases = [
            (b"", "does not start as a PNG"),
            (b"\xff\xd8\xff\xe0\0\x10JFIF", "does not start as a PNG"),
            (whole[:20], "truncated"),
            (whole[:100], "truncated"),
            (whole[:-12], "truncated"),
            (whole[:-13] + bytes([whole[-13] ^ 1]) + whole[-12:], "IDAT: CRC error"),
            (assemble(2, 2, 8, 0, b"\0ab"), "Not enough image data"),
            (assemble(2, 1, 8, 0, b"\x09ab"), "filter"),
            (assemble(0, 1, 8, 0, b"\0"), "IHDR"),
            (assemble(2**31 - 1, 1, 8, 0, b"\0"), "the limit is 1000000"),
        ]
        for file, reason in cases:
            self.write("in.png", file)
            self.refused(FAILED, keep("uint8_t", "in.png"), "data: in.png: ", reason)
        (self.folder / "folder.png").mkdir()
        self.refused(FAILED, keep("uint8_t", "folder.png"), "Is a directory")
        self.refused(FAILED, keep("uint8_t", "absent.png"), "No such file")

    def test_what_is_no_picture_is_refused_before_the_run(self) -> None:
        old = self.write("out.png", "old")
        save = ["--save", "data=out.png", "--print", "data"]
        self.refused(FAILED, [*keep("int", "zeros:2,2"), *save], "int32_t is no pixel")
        self.refused(FAILED, [*keep("hd_int4", "out.png")], "hd_int4 is no pixel")
        for size in ("5,2,2", "0,3", "1000001"):
            self.refused(FAILED, [*keep("uint8_t", f"zeros:{size}"), *save], size, "CHANNELS,WIDTH,HEIGHT")
        self.write("k.c", "#include <heddle/kernel.h>\nfloat table[4];\nHD_KERNEL void k(void) {}")
        self.refused(WRONG_USAGE, ["run", "k.c", "k", "--global", "table=out.png"], "only a parameter")
        self.assertEqual(old.read_text(), "old")
