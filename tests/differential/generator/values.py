"""C's integer expressions, each with the interval that it lies in and the threads that agree on it.

The intervals keep every operation defined: one that might overflow, divide by zero or shift too far is rewritten.
All others stay as they are, so the compiler sees signed arithmetic right up to its limits.
"""

import operator
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Callable, NamedTuple


class Level(IntEnum):
    """The live threads that are sure to have the same value, or to take the same path."""

    THREAD = 0
    WARP = 1
    GROUP = 2


class Integer(NamedTuple):
    bits: int
    is_signed: bool

    def __str__(self) -> str:
        return f"{self.dtype}_t"

    @property
    def dtype(self) -> str:
        return f"{'' if self.is_signed else 'u'}int{self.bits}"

    @property
    def short(self) -> str:
        return f"{'i' if self.is_signed else 'u'}{self.bits}"

    @property
    def low(self) -> int:
        return -(1 << self.bits - 1) if self.is_signed else 0

    @property
    def high(self) -> int:
        return self.low + (1 << self.bits) - 1

    @property
    def unsigned(self) -> "Integer":
        return Integer(self.bits, False)

    @property
    def promoted(self) -> "Integer":
        return I32 if self.bits < 32 else self

    def holds(self, low: int, high: int) -> bool:
        return self.low <= low and high <= self.high


INTEGERS = [Integer(bits, is_signed) for bits in (32, 64, 16, 8) for is_signed in (True, False)]
I32, U32, I64, U64, I16, U16, I8, U8 = INTEGERS
WORDS = [I32, U32, I64, U64]


@dataclass(frozen=True)
class Value:
    text: str  # binds at least as tightly as a cast
    type: Integer
    low: int
    high: int
    level: Level

    def __str__(self) -> str:
        return self.text

    @property
    def bare(self) -> str:
        """The text without parentheses around the whole."""
        depth = 0
        for letter in self.text[:-1]:
            depth += (letter == "(") - (letter == ")")
            if depth == 0:
                return self.text
        return self.text[1:-1] or self.text


def unknown(text: str, type_: Integer, level: Level = Level.THREAD) -> Value:
    return Value(text, type_, type_.low, type_.high, level)


def wrapped(text: str, type_: Integer, low: int, high: int, level: Level) -> Value:
    """A value that lies from `low` to `high` before it is reduced to its type."""
    excess = (low - type_.low) >> type_.bits << type_.bits
    if high - excess > type_.high:
        return unknown(text, type_, level)
    return Value(text, type_, low - excess, high - excess, Level.GROUP if low == high else level)


def constant(number: int, type_: Integer | None = None) -> Value:
    type_ = type_.promoted if type_ else next(word for word in WORDS if word.holds(number, number))
    number = wrapped("", type_, number, number, Level.GROUP).low
    text = f"{number}{'' if type_.is_signed else 'U'}{'L' if type_.bits == 64 else ''}"
    if number < 0:
        text = f"INT{type_.bits}_MIN" if number == type_.low else f"({text})"
    return Value(text, type_, number, number, Level.GROUP)


def converted(value: Value, type_: Integer) -> Value:
    """As C converts it without being told."""
    return wrapped(value.text, type_, value.low, value.high, value.level)


def cast(value: Value, type_: Integer) -> Value:
    return value if value.type == type_ else replace(converted(value, type_), text=f"({type_}){value}")


def common_type(a: Value, b: Value) -> Integer:
    return max(a.type.promoted, b.type.promoted, key=lambda type_: (type_.bits, not type_.is_signed))


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_MONOTONIC: dict[str, Callable[[int, int], int]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": _quotient,
    "<<": operator.lshift, ">>": operator.rshift,
}


def _bounds(symbol: str, a: Value, b: Value) -> tuple[int, int]:
    if symbol in _MONOTONIC:
        corners = [_MONOTONIC[symbol](x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
        return min(corners), max(corners)
    if symbol == "%":
        most = max(-b.low, b.high) - 1
        return max(-most, min(a.low, 0)), min(most, max(a.high, 0))
    if symbol == "&" and max(a.low, b.low) >= 0:
        return 0, min(side.high for side in (a, b) if side.low >= 0)
    limit = 1 << max((~end if end < 0 else end).bit_length() for end in (a.low, a.high, b.low, b.high))
    return -limit if min(a.low, b.low) < 0 else 0, limit - 1


def binary(left: Value, symbol: str, right: Value | int) -> Value:
    right = constant(right) if isinstance(right, int) else right
    is_shift, is_division = symbol in ("<<", ">>"), symbol in ("/", "%")
    type_ = left.type.promoted if is_shift else common_type(left, right)
    a, b = converted(left, type_), right if is_shift else converted(right, type_)
    if is_shift and not 0 <= b.low <= b.high < type_.bits:
        return binary(left, symbol, binary(right, "&", type_.bits - 1))
    if is_division and b.low <= 0 <= b.high:
        return binary(left, symbol, binary(binary(right, "&", 63), "+", 1))
    low, high = _bounds(symbol, a, b)
    if type_.is_signed and (not type_.holds(low, high) or (symbol == "<<" and a.low < 0)
                            or (is_division and a.low == type_.low and b.low <= -1 <= b.high)):
        return cast(binary(cast(left, type_.unsigned), symbol, right), type_)
    return wrapped(f"({left} {symbol} {right})", type_, low, high, min(a.level, b.level))


def truth(left: Value, symbol: str, right: Value | int) -> Value:
    """A comparison, or && or ||."""
    right = constant(right) if isinstance(right, int) else right
    return Value(f"({left} {symbol} {right})", I32, 0, 1, min(left.level, right.level))


def select(condition: Value, then: Value, otherwise: Value) -> Value:
    type_ = common_type(then, otherwise)
    a, b = converted(then, type_), converted(otherwise, type_)
    return Value(f"({condition.bare} ? {a} : {b})", type_, min(a.low, b.low), max(a.high, b.high),
                 min(condition.level, a.level, b.level))


def within(value: Value, low: int, high: int) -> tuple[Value, Value]:
    """A test that the value lies in a part of its interval, and the value where the test holds."""
    test = truth(truth(value, ">=", constant(low, value.type)), "&&", truth(value, "<=", constant(high, value.type)))
    return test, replace(value, low=low, high=high)
