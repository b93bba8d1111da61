"""Numbers as text. NumPy's shortest digits and exact fractions are the judges."""

from bisect import bisect_left
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

import numpy as np

from cli.case import Case


def spell(value: Decimal) -> str:
    """Lays out digits as the manual says."""
    value = value.normalize()
    if -4 <= value.adjusted() < 16:
        return f"{value:f}"
    digits, exponent = f"{value:e}".split("e")
    return f"{digits}e{int(exponent):+03d}"


def floats_of_interest(dtype, bits_dtype):
    """Every power of two with its neighbours, and random bit patterns."""
    info = np.finfo(dtype)
    powers = np.ldexp(dtype(1), np.arange(info.minexp - info.nmant, info.maxexp))
    random = np.random.default_rng(1).integers(0, np.iinfo(bits_dtype).max, 20000, bits_dtype).view(dtype)
    values = np.concatenate([powers, np.nextafter(powers, dtype(0)), np.nextafter(powers, info.max), [info.max], random])
    return values[np.isfinite(values)].astype(dtype)


class Printing(Case):
    def compare(self, element, values, expected):
        np.save(self.folder / "values.npy", values)
        printed = self.printed(element, "values.npy").split()
        self.assertEqual(len(printed), len(expected))
        self.assertEqual([pair for pair in zip(printed, expected) if pair[0] != pair[1]][:10], [])

    def compare_with_numpy(self, element, values):
        self.compare(element, values, [spell(Decimal(np.format_float_scientific(value))) for value in values])

    def test_layout(self):
        text = "3 0.1 3000000000 1e+30 0.0001 9.9e-05 1e+16 1000000000000000 -1.5e-10 123.456 0 -0 inf -inf nan"
        for element in ("float", "double"):
            self.assertEqual(self.printed(element, text.replace(" ", ",")), text + "\n")
        self.assertEqual(self.printed("double", "-nan,9999999999999998,5e-324"), "nan 9999999999999998 5e-324\n")

    def test_integer_extremes(self):
        for element in ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"):
            info = np.iinfo(element)
            self.assertEqual(self.printed(f"{element}_t", f"{info.min},{info.max}"), f"{info.min} {info.max}\n")

    def test_double(self):
        self.compare_with_numpy("double", floats_of_interest(np.float64, np.uint64))

    def test_float(self):
        self.compare_with_numpy("float", floats_of_interest(np.float32, np.uint32))

    def test_every_f16(self):
        self.compare_with_numpy("hd_f16", np.arange(0x7C00, dtype=np.uint16).view(np.float16))

    def test_every_bf16(self):
        values = (np.arange(0x7F80, dtype=np.uint32) << 16).view(np.float32)
        exact = [Decimal(float(value)) for value in values] + [Decimal(2**128)]
        wide = Context(prec=200)
        ties = [wide.divide(wide.add(low, high), 2) for low, high in zip(exact, exact[1:])]

        def bits_of(number):
            index = bisect_left(ties, number)
            return index + (index % 2 if index < len(ties) and ties[index] == number else 0)

        def shortest(bits):
            for digits in range(1, 5):
                sides = (Context(digits, way).plus(exact[bits]) for way in (None, ROUND_FLOOR, ROUND_CEILING))
                for candidate in sides:
                    if bits_of(candidate) == bits:
                        return spell(candidate)

        self.compare("hd_bf16", values, [shortest(bits) for bits in range(len(values))])


class Parsing(Case):
    def test_rounds_once(self):
        # Each is just above a tie, and would land on it if it were first rounded to the next wider type.
        self.assertEqual(self.printed("float", "1.00000005960464477539062500001"), "1.0000001\n")
        self.assertEqual(self.printed("hd_f16", "1.0004882813,1.00048828125"), "1.001 1\n")
        self.assertEqual(self.printed("hd_bf16", "1.0039062501,1.00390625"), "1.01 1\n")

    def test_underflow_rounds_to_zero(self):
        self.assertEqual(self.printed("float", "1e-50,-1e-50,1e-45"), "0 -0 1e-45\n")
