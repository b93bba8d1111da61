"""Integer expressions. They have no side effects, and read only memory that nothing writes."""

from dataclasses import replace
from typing import Callable

from differential.case import Buffer
from differential.generator import positions
from differential.generator.function import HASH, Function, Scope
from differential.generator.values import (I32, I64, U32, U64, WORDS, Integer, Level, Value, binary, cast,
                                           common_type, constant, converted, select, truth, unknown, within, wrapped)
from differential.tree import Node

_VARIABLES = ["v0", "v1", "v2"]
_NUMBERS = [*range(-3, 13), 1, 1, 2, 3, *(sign * (1 << bit) - less for bit in range(2, 9) for sign in (1, 1, -1)
                                          for less in (0, 1)),
            37, 100, 300, *((1 << bit) - less for bit in (15, 16, 31, 32, 63) for less in (1, 20))]


def expression(function: Function, parent: Node, name: str, level: Level = Level.THREAD, depth: int = 2,
               likely: list[str] | None = None) -> Value:
    """An expression that at least the threads of `level` agree on."""
    node = parent.child(name, "expression")
    valid = _KERNEL_KINDS if function.is_kernel else _HELPER_KINDS
    kind = node.pick("kind", valid, likely or (_LIKELY_OPERATIONS if depth > 0 else _LIKELY_LEAVES))
    return _KINDS[kind](function, node, level, depth - 1)


def condition(function: Function, parent: Node, name: str, level: Level = Level.THREAD, depth: int = 2) -> Value:
    value = expression(function, parent, name, level, depth, _LIKELY_CONDITIONS)
    if level > Level.THREAD and function.is_kernel and parent.flag(f"{name} is disguised", 15):
        return positions.disguised(function, value)
    return value


def index(function: Function, parent: Node, name: str, count: int, level: Level = Level.THREAD,
          depth: int = 1) -> Value:
    """An expression from 0 to `count` - 1: shifted there if it can be, else wrapped or clamped."""
    if count == 1:
        return constant(0)
    node = parent.child(name)
    value = expression(function, node, "value", level, node.number("depth", 0, depth))
    if 0 <= value.low and value.high < count:
        return value
    if value.high - value.low < count:
        start = node.number("start", 0, min(count - 1 - (value.high - value.low), 5))
        return binary(value, "-", constant(value.low - start, value.type))
    limit = node.number("limit", 2, count, [count, count, count, count // 2 + 1, 32, 50, 256])
    form = node.pick("form", ["mask", "remainder", "clamp"])
    if form == "mask":
        return binary(value, "&", (1 << limit.bit_length() - 1) - 1)
    if form == "remainder":
        return binary(value if value.low >= 0 else cast(value, value.type.promoted.unsigned), "%", limit)
    return clamp(function, value, limit)


def extreme(function: Function, which: str, a: Value, b: Value) -> Value:
    type_, choose = common_type(a, b), min if which == "min" else max
    a, b = converted(a, type_), converted(b, type_)
    name = f"{which}_{type_.short}"
    function.kernel.define(f"static {type_} {name}({type_} a, {type_} b) {{\n"
                           f"    return a {'<' if which == 'min' else '>'} b ? a : b;\n}}")
    return wrapped(f"{name}({a.bare}, {b.bare})", type_, choose(a.low, b.low), choose(a.high, b.high),
                   min(a.level, b.level))


def clamp(function: Function, value: Value, count: int) -> Value:
    value = extreme(function, "max", value, constant(0)) if value.low < 0 else value
    return extreme(function, "min", value, constant(count - 1)) if value.high >= count else value


def initial_value(function: Function, node: Node, level: Level = Level.THREAD) -> Value:
    """An expression that can stand in the prologue."""
    with function.inside(Scope(has_variables=False)):
        return expression(function, node, "initial value", level, node.number("depth", 0, 1))


def variable_names(function: Function, is_wanted: Callable[[Level], bool]) -> list[str]:
    return [name for name in _VARIABLES if is_wanted(function.pick_level(function.root.child(name)))]


def variable(function: Function, name: str) -> Value:
    """It is only ever assigned where, and what, the threads of its level agree on."""
    if name not in function.declared:
        node = function.root.child(name)
        value = unknown(name, function.kernel.pick_type(node), function.pick_level(node))
        function.prologue.append(f"{value.type} {name} = {initial_value(function, node, value.level).bare};")
        function.declared[name] = value
        if node.flag("is observed", 90):
            function.epilogue.append(lambda: function.mix(value))
    return function.declared[name]


def input_buffer(function: Function, type_: Integer) -> tuple[str, int]:
    """Its name, and how many elements it has."""
    name = f"in_{type_.short}"
    count = function.kernel.root.child(name).pick("count", [64, 300, 1024, 5000, 70000])
    function.kernel.add_parameter(f"const {type_} *", Buffer(name, type_.dtype, (count, 1, 1), True, False))
    return name, count


# ---- Leaves ----


def _constant(_function: Function, node: Node, _level: Level, _depth: int) -> Value:
    number = node.number("value", I64.low, U64.high, _NUMBERS)
    type_ = node.pick("type", WORDS, [I32, I32, I32, I32, U32, I64])
    return constant(number, type_ if type_.holds(number, number) else None)


def _position(function: Function, node: Node, level: Level, _depth: int) -> Value:
    return positions.pick_position(function, node, level)


def _argument(function: Function, node: Node, _level: Level, _depth: int) -> Value:
    return positions.argument(function, node.pick("name", positions.ARGUMENTS))


def _local(function: Function, node: Node, level: Level, depth: int) -> Value:
    known = [(serial, value) for serial, value in function.scope.locals if value.level >= level]
    if not known:
        return _position(function, node, level, depth)
    serials = [serial for serial, _ in known]
    return known[serials.index(node.pick("local", serials, serials + serials[:2] * 2))][1]


def _variable(function: Function, node: Node, level: Level, depth: int) -> Value:
    names = variable_names(function, lambda own: own >= level) if function.scope.has_variables else []
    if not names:
        return _position(function, node, level, depth)
    return variable(function, node.pick("variable", names))


def _hash(function: Function, node: Node, level: Level, depth: int) -> Value:
    return HASH if level == Level.THREAD and function.scope.has_variables else _local(function, node, level, depth)


# ---- Operations ----


def _second(function: Function, node: Node, level: Level, depth: int) -> Value:
    """Mostly what all threads agree on, which keeps an index affine."""
    level = node.pick("second level", [level, Level.GROUP])
    return expression(function, node, "second", level, depth - 1, _LIKELY_SECONDS if depth < 2 else None)


def _binary(function: Function, node: Node, level: Level, depth: int) -> Value:
    symbols = "+ - * & | ^ << >> / %".split()
    symbol = node.pick("symbol", symbols, symbols + "+ + + + - * & >>".split())
    a = expression(function, node, "first", level, depth)
    if symbol in ("*", "<<", ">>") and node.flag("is by a little", 65):
        return binary(a, symbol, node.number("little", -4 if symbol == "*" else 1, 8))
    b = _second(function, node, level, depth)
    return binary(b, symbol, a) if node.flag("is swapped", 35 if symbol == "-" else 8) else binary(a, symbol, b)


def _cast(function: Function, node: Node, level: Level, depth: int) -> Value:
    value = expression(function, node, "first", level, depth + node.flag("is deep"))
    return cast(value, function.kernel.pick_type(node))


def _extreme(function: Function, node: Node, level: Level, depth: int) -> Value:
    return extreme(function, node.pick("which", ["min", "max"]), expression(function, node, "first", level, depth),
                   _second(function, node, level, depth))


def _select(function: Function, node: Node, level: Level, depth: int) -> Value:
    return select(condition(function, node, "test", max(level, function.pick_level(node)), 1),
                  expression(function, node, "first", level, depth), expression(function, node, "second", level, depth))


def _guarded_division(function: Function, node: Node, level: Level, depth: int) -> Value:
    """The threads that skip it would trap."""
    a, b = expression(function, node, "first", level, depth), expression(function, node, "second", level, 0)
    if b.high < 1:
        return a
    quotient = binary(a, node.pick("symbol", ["/", "%"]), replace(b, low=max(b.low, 1)))
    return select(truth(b, ">", 0), quotient, constant(0))


def _builtin(function: Function, node: Node, level: Level, depth: int) -> Value:
    a = expression(function, node, "first", level, depth)
    name = node.pick("name", ["popcount", "clz", "ctz", "bswap", "bitreverse", "rotateleft", "abs", "add_sat",
                              "sub_sat", "mul_overflow", "high_product"])
    bits, wide = a.type.bits, "l" if a.type.bits == 64 else ""
    if name in ("popcount", "clz", "ctz"):
        text = f"__builtin_{name}{wide}({a.bare})"
        return Value(text if name == "popcount" else f"({a} ? {text} : 0)", I32, 0, 64, a.level)
    if name in ("bswap", "bitreverse"):
        return unknown(f"__builtin_{name}{max(bits, 16)}({a.bare})", Integer(max(bits, 16), False), a.level)
    if name == "abs":
        return select(truth(a, "<", 0), binary(constant(0), "-", a), a)
    b = cast(_second(function, node, level, depth), a.type)
    level = min(a.level, b.level)
    if name == "rotateleft":
        return unknown(f"__builtin_rotateleft{bits}({a.bare}, {b.bare})", a.type.unsigned, level)
    if name == "mul_overflow":
        return Value(f"__builtin_mul_overflow({a.bare}, {b.bare}, &({a.type}){{0}})", I32, 0, 1, level)
    if name == "high_product" and bits == 64:
        return unknown(f"(uint64_t)((unsigned __int128){a} * {b} >> 64)", U64, level)
    if name == "high_product":
        return cast(binary(binary(cast(a, Integer(64, a.type.is_signed)), "*", b), ">>", bits), a.type)
    type_ = a.type.promoted
    return unknown(f"__builtin_elementwise_{name}({cast(a, type_).bare}, {cast(b, type_).bare})", type_, level)


def _compare(function: Function, node: Node, level: Level, depth: int) -> Value:
    a = expression(function, node, "first", level, node.number("depth", 0, max(depth, 0)))
    symbol = node.pick("symbol", "< <= > >= == !=".split(), "< < < < <= > >= >= == !=".split())
    if node.flag("is with an expression", 30):
        return truth(a, symbol, _second(function, node, level, depth))
    bound = node.number("bound", a.low, a.high)
    if node.flag("is at a vector's edge", 35):
        bound = max(a.low, (bound & -node.pick("width", [8, 16, 32])) - node.flag("is before it"))
    return truth(a, symbol, constant(bound, a.type))


def _test_bits(function: Function, node: Node, level: Level, depth: int) -> Value:
    a = expression(function, node, "first", level, node.number("depth", 0, max(depth, 0)))
    part = binary(a, node.pick("symbol", ["&", "%"]), node.pick("by", [2, 3, 4, 5, 7, 16, 32]))
    return truth(part, node.pick("test", ["!=", "=="]), 0)


def _logical(function: Function, node: Node, level: Level, depth: int) -> Value:
    likely = ["compare", "test bits"]
    return truth(expression(function, node, "first", level, depth, likely), node.pick("symbol", ["&&", "||"]),
                 expression(function, node, "second", level, depth, likely))


def _load(function: Function, node: Node, level: Level, depth: int) -> Value:
    type_ = function.kernel.pick_type(node)
    name, count = input_buffer(function, type_)
    if node.flag("is guarded", 30):
        at = expression(function, node, "first", level, depth + 1)
        if at.low < count and at.high >= 0:
            test, _ = within(at, max(at.low, 0), min(at.high, count - 1))
            return select(test, unknown(f"{name}[{at.bare}]", type_, at.level), constant(0))
    at = index(function, node, "at", count, level, max(depth + 1, 0))
    return unknown(f"{name}[{at.bare}]", type_, at.level)


def _view(function: Function, node: Node, level: Level, _depth: int) -> Value:
    """A stencil's tap, or any other element."""
    whole = function.kernel.root.child("image")
    type_ = function.kernel.pick_type(whole)
    size = whole.number("x", 1, 70), whole.number("y", 1, 9), whole.number("z", 1, 3)
    function.kernel.add_parameter(f"hd_view_const_{type_.short} ", Buffer("image", type_.dtype, size, True, False))
    at = []
    for axis, count in list(zip("xyz", size))[: node.number("axes", 1, 3)]:
        if level == Level.THREAD and node.flag("is a tap", 70):
            moved = binary(cast(positions.position(function, f"g{axis}"), I32), "+", node.number(axis, -2, 2))
            last = Value(f"(image.size.{axis} - 1)", I64, count - 1, count - 1, Level.GROUP)
            at.append(extreme(function, "min", extreme(function, "max", moved, constant(0)), last))
        else:
            at.append(index(function, node, axis, count, level))
    return unknown(f"HD_AT(image, {', '.join(part.bare for part in at)})", type_, min(part.level for part in at))


def _table(function: Function, node: Node, level: Level, depth: int) -> Value:
    type_, count = function.kernel.pick_type(node), node.pick("count", [4, 11])
    numbers = [type_.low + pow(7, 40 + place, 2**type_.bits - 5) for place in range(count)]
    name, entries = f"table{count}_{type_.short}", ", ".join(constant(number, type_).bare for number in numbers)
    function.kernel.define(f"static const {type_} {name}[] = {{{entries}}};")
    at = index(function, node, "at", count, level, max(depth, 0))
    return Value(f"{name}[{at.bare}]", type_, min(numbers), max(numbers), at.level)


_KINDS: dict[str, Callable[[Function, Node, Level, int], Value]] = {
    "constant": _constant, "position": _position, "argument": _argument, "local": _local, "variable": _variable,
    "hash": _hash, "binary": _binary, "cast": _cast, "extreme": _extreme, "select": _select,
    "guarded division": _guarded_division, "builtin": _builtin, "compare": _compare, "test bits": _test_bits,
    "logical": _logical, "load": _load, "view": _view, "table": _table,
}
_KERNEL_KINDS = list(_KINDS)
_HELPER_KINDS = [kind for kind in _KINDS if kind not in ("argument", "load", "view")]


def _weighted(**weights: int) -> list[str]:
    return [kind.replace("_", " ") for kind, weight in weights.items() for _ in range(weight)]


_LIKELY_LEAVES = _weighted(position=5, local=5, variable=3, argument=1, hash=1)
_LIKELY_SECONDS = _weighted(constant=7, argument=3, position=1, local=2, variable=1)
_LIKELY_CONDITIONS = _weighted(compare=5, test_bits=4, logical=1)
_LIKELY_OPERATIONS = _weighted(binary=24, cast=9, extreme=3, select=2, guarded_division=1, builtin=2, compare=1,
                               load=2, table=1, position=2, local=2, variable=1)
