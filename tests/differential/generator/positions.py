"""A thread's position, and the kernel's scalar arguments."""

import math

from differential.case import WARP_SIZE, Scalar
from differential.generator.function import Function
from differential.generator.values import I32, I64, U32, WORDS, Level, Value, binary, cast, constant, wrapped
from differential.tree import Node

# By prefix: the id, and the extent that it runs over.
_IDS = {"g": ("global_id", "global_size"), "l": ("local_id", "local_size"), "b": ("group_id", "group_count")}
_WITHOUT_GROUPS = ["gx", "gid", "gy", "gz", "gnx", "gny"]
_WITH_GROUPS = [*_WITHOUT_GROUPS, "lx", "lid", "ly", "lz", "lnx", "bx", "bid", "by", "bnx", "lane", "warp"]

_ARGUMENTS = {"n": I32, "i": I32, "u": U32, "w": I64}
ARGUMENTS = list(_ARGUMENTS)


def _extent(function: Function, prefix: str) -> list[int]:
    kernel = function.kernel
    group = kernel.group or (1, 1, 1)
    return list({"g": kernel.range, "l": group, "b": [a // b for a, b in zip(kernel.range, group)]}[prefix])


def _level(function: Function, name: str) -> Level:
    group = function.kernel.group
    if name[0] == "b" or name[1] == "n" or (group and name[1] in "xyz" and group["xyz".index(name[1])] == 1):
        return Level.GROUP
    return Level.WARP if name == "warp" else Level.THREAD


def _weight(function: Function, name: str, level: Level) -> int:
    if name in ("lane", "warp"):
        # One mention of these changes how the cpu runs the whole kernel.
        return (Level.WARP in function.kernel.likely_levels) * (30 if level == Level.WARP else 6)
    if name[1] == "n" or (name[1] != "i" and _extent(function, name[0])["xyz".index(name[1])] == 1):
        return 1
    return 14 if name[1] in "xi" and name[0] != "b" else 6


def pick_position(function: Function, node: Node, level: Level) -> Value:
    names = _WITH_GROUPS if function.kernel.group else _WITHOUT_GROUPS
    valid = [name for name in names if _level(function, name) >= level]
    likely = [name for name in valid for _ in range(_weight(function, name, level))]
    return position(function, node.pick("name", valid, likely))


def _compute(function: Function, name: str, is_direct: bool) -> tuple[str, int, int]:
    """The text of a position, and its interval."""
    if name == "lane":
        return "hd_lane_id()", 0, min(WARP_SIZE, function.kernel.group_threads) - 1
    if name == "warp":
        text = "hd_warp_id()" if is_direct else binary(position(function, "lid"), "/", WARP_SIZE).text
        return text, 0, (function.kernel.group_threads - 1) // WARP_SIZE
    (id_call, size_call), extent = _IDS[name[0]], _extent(function, name[0])
    if name[1:] == "id":
        last_axis = max(axis for axis in range(3) if axis == 0 or extent[axis] > 1)
        linear = position(function, name[0] + "xyz"[last_axis])
        for axis in reversed(range(last_axis)):
            factor = position(function, f"{name[0]}n{'xyz'[axis]}") if is_direct else constant(extent[axis])
            linear = binary(binary(linear, "*", factor), "+", position(function, name[0] + "xyz"[axis]))
        return linear.text, 0, math.prod(extent) - 1
    size = extent["xyz".index(name[-1])]
    if name[1] == "n":
        return f"hd_{size_call}().{name[-1]}", size, size
    return f"hd_{id_call}().{name[-1]}", 0, size - 1


def position(function: Function, name: str) -> Value:
    """`gx`, `lx` and `bx` are ids on an axis, `gnx` and so on their extents, and `gid` and so on linear ids."""
    if name not in function.declared:
        node = function.root.child(f"position {name}")
        text, low, high = _compute(function, name, node.flag("is direct"))
        type_ = node.pick("type", WORDS, [I32, I32, I32, U32, U32, I64, I64, *WORDS])
        function.declare(name, wrapped(text, type_, low, high, _level(function, name)))
    return function.declared[name]


def argument(function: Function, name: str) -> Value:
    """Its value is known here and not to the compiler. `n` is small, and the others often nearly wrap."""
    node, type_ = function.kernel.root.child(f"argument {name}"), _ARGUMENTS[name]
    if name == "n":
        number = node.number("value", 1, 5)
    else:
        edge = node.pick("edge", [0, 2**8, 2**16, 2**31, 2**32, 2**63], [0, 0, 0, 2**16, 2**31, 2**31, 2**32, 2**63])
        number = edge + node.number("offset", -90, 70)
    value = wrapped(name, type_, number, number, Level.GROUP)
    mark = "HD_SPECIALIZE " if node.flag("is specialized", 5) else ""
    function.kernel.add_parameter(f"{mark}{type_} ", Scalar(name, value.low))
    return value


def disguised(function: Function, value: Value) -> Value:
    """The same value, which the compiler must take to differ between threads."""
    function.kernel.add_parameter(f"{I32} ", Scalar("zero", 0))
    return binary(value, "+", binary(Value("zero", I32, 0, 0, Level.GROUP), "*", cast(position(function, "gid"), I32)))
