""".npy files, against what NumPy itself writes and reads."""

import io
import struct

import numpy as np

from cli.case import FAILED, KERNELS, OK, Case, keep

ELEMENTS = {
    "bool": "b1", "int8_t": "i1", "uint8_t": "u1", "int16_t": "i2", "uint16_t": "u2", "int32_t": "i4",
    "uint32_t": "u4", "int64_t": "i8", "uint64_t": "u8", "hd_f16": "f2", "float": "f4", "double": "f8",
}
BLOCK = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


def encode(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def with_header(text, data=b""):
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text.encode() + data


def with_shape(shape, data=b""):
    return with_header(f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}", data)


class NpyCase(Case):
    def passes(self, element, contents, expected):
        """What comes back is, byte for byte, the file that NumPy writes for `expected`."""
        self.output(*keep(element, self.write("in.npy", contents)), "--save", "data=out.npy")
        np.testing.assert_array_equal(np.load(self.folder / "out.npy"), expected, strict=True)
        self.assertEqual((self.folder / "out.npy").read_bytes(), encode(expected))

    def fails(self, element, contents, *phrases):
        self.refused(FAILED, keep(element, self.write("in.npy", contents)), "data", "in.npy", *phrases)


class Layouts(NpyCase):
    def test_every_type_in_either_byte_order(self):
        for element, code in ELEMENTS.items():
            size = int(code[1])
            raw = np.random.default_rng(size).integers(0, 2 if code == "b1" else 256, 30 * size, np.uint8)
            array = raw.view(code).reshape(5, 6)
            with self.subTest(element=element):
                self.passes(element, encode(array), array)
                self.passes(element, encode(array.byteswap().view(f">{code}")), array)

    def test_versions(self):
        for version in ((1, 0), (2, 0), (3, 0)):
            self.passes("float", encode(BLOCK, version), BLOCK)

    def test_fortran_order(self):
        large = np.arange(70 * 50 * 30, dtype=np.float32).reshape(70, 50, 30)
        for array in (BLOCK[0], BLOCK, large):
            self.passes("float", encode(np.asfortranarray(array)), array)
        self.passes("float", encode(np.asfortranarray(large.astype(">i8"))), large)

    def test_the_last_axis_is_x(self):
        self.write("in.npy", encode(BLOCK))
        printed = self.output("run", KERNELS, "measure", "in=in.npy", "sizes=zeros:6", "--print", "sizes")
        self.assertEqual(printed, "4 3 2 4 3 2\n")

    def test_shapes_are_kept(self):
        for shape in ((), (1,), (1, 1, 5), (5, 1), (0,), (0, 3), (3, 0)):
            with self.subTest(shape=shape):
                self.passes("float", encode(np.ones(shape, np.float32)), np.ones(shape, np.float32))

    def test_generated_buffers_save_with_their_axes(self):
        self.output(*keep("float", "iota:4,3,2"), "--save", "data=out.npy")
        self.assertEqual((self.folder / "out.npy").read_bytes(), encode(BLOCK))

    def test_headers_of_other_writers(self):
        header = '{"shape":(1L,2L,),"fortran_order":False,"descr":"=i2"}\n'
        self.passes("int16_t", with_header(header, b"\1\0\2\0"), np.int16([[1, 2]]))

    def test_any_nonzero_byte_is_true(self):
        self.passes("bool", encode(np.uint8([0, 2, 255]).view(bool)), np.array([False, True, True]))

    def test_pipes(self):
        result = self.start(*keep("float", "/dev/stdin"), "--save", "data=-", stdin=encode(BLOCK))
        self.assertEqual((result.returncode, result.stdout), (OK, encode(BLOCK)))
        self.check(self.start(*keep("float", "/dev/stdin"), stdin=encode(BLOCK)[:-1]), FAILED, "truncated")

    def test_a_second_array_in_the_file_is_mentioned(self):
        self.check(self.start(*keep("float", self.write("in.npy", encode(BLOCK) * 2))), OK, "ignoring 224 bytes")


class Conversions(NpyCase):
    def test_values_that_fit(self):
        self.passes("uint8_t", encode(np.int64([0, 255])), np.uint8([0, 255]))
        self.passes("int32_t", encode(np.float64([-2, 1e9])), np.int32([-2, 1e9]))
        self.passes("float", encode(np.int64([2**24, -(2**62)])), np.float32([2**24, -(2**62)]))
        self.passes("uint64_t", encode(np.int64([2**63 - 1])), np.uint64([2**63 - 1]))
        self.passes("double", encode(np.array([True, False])), np.float64([1, 0]))

    def test_floats_round_as_numpy_rounds_them(self):
        ties = 1 + 2.0**-11 + np.float64([0, 2.0**-40, -(2.0**-40)])
        values = np.concatenate([np.random.default_rng(1).normal(0, 99, 999), ties, [np.inf, 1e-300, -0.0]])
        self.passes("float", encode(values), values.astype(np.float32))
        self.passes("hd_f16", encode(values), values.astype(np.float16))

    def test_bf16_saves_as_float32(self):
        self.passes("hd_bf16", encode(np.float32([1.001, -3.14159])), np.float32([1, -3.140625]))

    def test_values_that_do_not_fit(self):
        self.fails("uint8_t", encode(np.int64([1, 2, 256])), "element 2 is 256", "uint8_t")
        self.fails("uint64_t", encode(np.int8([-1])), "is -1", "uint64_t")
        self.fails("int64_t", encode(np.float64([2.0**63])), "int64_t")
        self.fails("int", encode(np.float32([0.5])), "is 0.5")
        self.fails("int", encode(np.float32([np.nan])), "is nan")
        self.fails("float", encode(np.int32([2**24 + 1])), "is 16777217")
        self.fails("float", encode(np.float64([1e300])), "is 1e+300")
        self.fails("bool", encode(np.int32([2])), "is 2", "bool")

    def test_a_void_pointer_takes_the_files_type(self):
        self.passes("void", encode(np.int16([[1, 2]])), np.int16([[1, 2]]))

    def test_structs_are_rows_or_raw_items(self):
        raw = BLOCK.view("V16").reshape(2, 3)
        for array in (BLOCK, np.asfortranarray(BLOCK.astype(">f4")), raw):
            self.passes("hd_float4", encode(array), raw)
        self.fails("hd_float3", encode(BLOCK), "12 bytes")
        self.fails("float", encode(raw), "raw bytes")


class BadFiles(NpyCase):
    def test_missing_or_a_folder(self):
        self.refused(FAILED, keep("float", "absent.npy"), "absent.npy", "No such file")
        self.refused(FAILED, keep("float", self.folder), "Is a directory")

    def test_other_formats(self):
        archive = io.BytesIO()
        np.savez(archive, BLOCK)
        self.fails("float", archive.getvalue(), "archive")
        self.fails("float", b"1,2,3\n4,5,6\n", "not a .npy file")
        self.fails("float", b"", "not a .npy file")
        self.fails("float", b"\x93NUMPY\x04" + encode(BLOCK)[7:], "version 4.0")

    def test_truncated(self):
        for length in (7, 9, 40, 128, 223):
            self.fails("float", encode(BLOCK)[:length], "truncated")

    def test_dtypes_without_a_counterpart(self):
        for dtype in ("complex64", "U3", "object", "datetime64[s]", "longdouble"):
            self.fails("float", encode(np.zeros(2, dtype)), f"dtype '{np.dtype(dtype).str}'")
        self.fails("float", encode(np.zeros(2, [("x", "f4")])), "structured")

    def test_four_axes(self):
        self.fails("float", encode(np.zeros((2, 2, 2, 2))), "4 axes")

    def test_false_sizes(self):
        self.fails("float", with_shape("(1000000000000,)", b"1234"), "truncated")
        self.fails("float", with_shape("(4294967296, 4294967296)"), "too large")
        self.fails("float", b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "4294967295 bytes")

    def test_malformed_headers(self):
        for shape in ("(-1,)", "(1 2)", "[1]", "(1,", "(99999999999999999999,)", "(" + "1," * 99 + ")", "(1,), 'x': 1"):
            self.fails("float", with_shape(shape, b"1234"), "header")
        for header in ("", "{'descr': '<f4'}", "{'descr': '" + "f" * 999):
            self.fails("float", with_header(header), "header")
