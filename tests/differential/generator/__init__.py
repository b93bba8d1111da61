"""Makes a kernel, and its launch, from a tree of choices. Every device must give the same bytes for it.

Each thread mixes what it computes into a hash, which is its result. Three disciplines keep a kernel valid:
intervals for arithmetic and indices (values.py), levels of agreement for meetings (function.py), and ownership for
memory (cells.py).
"""

from dataclasses import replace
from typing import NamedTuple

from differential.case import Buffer, Case, Extent
from differential.generator import atomics, control, helpers, meetings, memory, neighbours, positions, reals
from differential.generator.expressions import condition
from differential.generator.function import Function, Kernel
from differential.generator.values import I32, I64, INTEGERS, U32, Level
from differential.tree import Growth, Node

_STATEMENTS = {**control.STATEMENTS, **memory.STATEMENTS, **atomics.STATEMENTS, **meetings.STATEMENTS,
               **reals.STATEMENTS, **helpers.STATEMENTS, **neighbours.STATEMENTS}
_MOST_GROUP_THREADS = 256


class Style(NamedTuple):
    """What a kernel is mostly about. A few things at a time find more than everything at once."""

    weights: dict[str, int]
    levels: list[Level]
    group_percent: int
    leave_percent: int


_COMMON = {"mix": 4, "let": 3, "load": 3, "assign": 4, "assert": 1, "branch": 5, "guard": 1, "switch": 1, "loop": 4,
           "tangle": 1, "labelled": 1, "jump": 6, "leave": 2, "read": 2, "write": 4, "aim": 1, "bytes": 1, "record": 1,
           "same store": 1, "tally": 2, "own atomic": 1, "real": 3, "call": 2, "cursor": 1, "vector": 1}
_GROUP = {"group barrier": 8, "group vote": 3, "group reduce": 4, "group exchange": 6, "broadcast": 2, "tile": 2,
          "halve": 1, "bounded row": 3, "peek": 12, "leave": 5}
_WARP = {"warp barrier": 5, "warp vote": 5, "warp reduce": 4, "warp exchange": 5, "shuffle": 6, "peek": 12, "leave": 5}
_THREAD, _BY_WARP, _BY_GROUP = Level.THREAD, Level.WARP, Level.GROUP
_STYLES = {
    "indices": Style({**_COMMON, "let": 10, "load": 14, "cursor": 3, "mix": 10, "guard": 6, "write": 8},
                     [_THREAD] * 3 + [_BY_GROUP], 25, 60),
    "flow": Style({**_COMMON, "branch": 10, "loop": 10, "jump": 20, "switch": 4, "labelled": 4, "tangle": 2,
                   "assign": 8}, [_THREAD, _THREAD, _BY_GROUP], 25, 80),
    "memory": Style({**_COMMON, "read": 8, "write": 10, "aim": 6, "bytes": 4, "record": 4, "tally": 6, "own atomic": 3,
                     "call": 6, "fence": 1, "publish": 1}, [_THREAD, _THREAD, _BY_GROUP], 60, 50),
    "groups": Style({**_COMMON, **_GROUP}, [_THREAD, _BY_GROUP, _BY_GROUP], 100, 65),
    "warps": Style({**_COMMON, **_WARP}, [_THREAD, _THREAD, _BY_WARP, _BY_WARP, _BY_GROUP], 100, 65),
    "both": Style({**_COMMON, **_GROUP, **_WARP}, [_THREAD, _BY_WARP, _BY_GROUP, _BY_GROUP], 100, 65),
    "neighbours": Style({"permuted": 6, "nearby read": 4, "fields": 6, "own row": 2, "mix": 8, "branch": 4, "guard": 3,
                         "strided": 5, "halve": 3, "loop": 2, "leave": 1}, [_THREAD, _BY_GROUP], 65, 40),
    # The cpu runs these one lane at a time.
    "gathers": Style({"cursor": 12, "loop": 4, "branch": 2, "jump": 4, "leave": 1, "write": 2, "tally": 1,
                      "group barrier": 2, "group exchange": 2, "group reduce": 1},
                     [_THREAD] * 4 + [_BY_GROUP], 50, 50),
    "rows": Style({"mix": 3, "assign": 8, "real": 6, "loop": 8, "branch": 2, "tile": 4, "group barrier": 3,
                   "group exchange": 2, "bounded row": 3, "write": 2, "load": 1}, [_BY_GROUP], 100, 0),
}
_LIKELY_STYLES = ["indices", "flow", "groups"] * 4 + ["memory"] * 3 + ["warps", "both"] * 2
_LIKELY_STYLES += ["neighbours"] * 3 + ["gathers", "rows"]
# In statements. Most faults need few, and the time to compile grows faster than they do.
_LENGTHS = [3] * 8 + [5] * 14 + [7] * 14 + [10] * 8 + [14] * 4 + [22, 32]

_ROW_GROUPS = [(16, 16, 1), (32, 4, 1), (8, 8, 1), (16, 4, 2), (4, 4, 4), (16, 2, 1), (32, 2, 2), (16, 6, 1)]
_OTHER_GROUPS = [(x, 1, 1) for x in (1, 2, 3, 5, 7, 8, 12, 16, 17, 24, 31, 32, 32, 33, 40, 48, 64, 64, 65, 96, 100, 128,
                                     256)]
_OTHER_GROUPS += [(1, 37, 1), (3, 5, 2), (5, 7, 1), (6, 3, 3), (9, 4, 2), (17, 3, 1), (32, 3, 1), (33, 2, 1)]


def _pick_launch(node: Node, style: str) -> tuple[Extent, Extent | None]:
    if not node.flag("has groups", _STYLES[style].group_percent):
        if node.flag("has rows", 35):
            return (node.number("x", 1, 70), node.number("y", 1, 4), node.number("z", 1, 2)), None
        return (node.number("x", 1, 300), 1, 1), None
    likely = {"rows": _ROW_GROUPS, "neighbours": _OTHER_GROUPS + [(64, 1, 1), (128, 1, 1), (256, 1, 1)] * 10}
    hint = node.pick("hint", likely.get(style, _OTHER_GROUPS * 2 + _ROW_GROUPS))
    x = node.number("group x", 1, _MOST_GROUP_THREADS, hint[:1])
    y = node.number("group y", 1, _MOST_GROUP_THREADS // x, hint[1:2])
    z = node.number("group z", 1, _MOST_GROUP_THREADS // (x * y), hint[2:])
    is_large = x * y * z > 64
    return (x * node.number("x", 1, 2 if is_large else 3), y * node.number("y", 1, 2, [1, 1, 1 + (not is_large)]),
            z * node.number("z", 1, 2, [1] * 7 + [2])), (x, y, z)


def _plan(root: Node, name: str) -> Kernel:
    style_name = root.pick("style", list(_STYLES), _LIKELY_STYLES)
    style, taste = _STYLES[style_name], root.child("taste")
    range_, group = _pick_launch(root.child("launch"), style_name)
    statements = [kind for kind, weight in style.weights.items()
                  for _ in range(weight * taste.pick(kind, [1, 0, 3], [0, 1, 1, 3] if weight < 5 else [1, 1, 1, 0, 2]))]
    types = [taste.pick("first type", INTEGERS), taste.pick("second type", INTEGERS)] * 4 + [I32, U32, I64, *INTEGERS]
    return Kernel(name, root, range_, group, root.flag("may leave", style.leave_percent), _STATEMENTS, statements,
                  style.levels, types, taste.pick("length", _LENGTHS))


def _write_main_part(function: Function, root: Node) -> None:
    """After this part threads meet no more, so any of them may skip the rest of it."""
    kernel, head = function.kernel, ""
    if kernel.may_leave and root.flag("is guarded", 15):
        head = f"if ({condition(function, root, 'guard').bare})"
    with function.braces(head):
        function.scope = replace(function.scope, depth=0)
        function.block(root, most=None)
        if function.part(atomics.Tallies).shared:
            with function.meeting():
                meetings.exchange(Level.GROUP, function, root.child("last exchange"))


def _write_tail(function: Function, root: Node) -> None:
    if function.tail.is_used:
        function.write("tail:;")
    function.scope = replace(function.scope, level=Level.THREAD, depth=4)
    function.tail = replace(function.tail, jump="return;")
    if root.flag("has a tail", 30):
        function.block(root, "tail", most=1)
    for observe in function.epilogue:
        observe()


def make_case(root: Node, name: str) -> Case:
    kernel = _plan(root, name)
    kernel.add_parameter(f"{U32} *", Buffer("out", U32.dtype, (kernel.threads + root.number("slack", 0, 32), 1, 1),
                                            False, True))
    function = Function(kernel, root)
    function.prologue.append(f"{U32} h = {positions.position(function, 'gid') if root.flag('is seeded') else 1};")
    function.has_idlers = bool(kernel.group) and kernel.may_leave and root.flag("has idlers", 25)
    if function.has_idlers:
        function.prologue.append("bool idle = false;")
    _write_main_part(function, root)
    _write_tail(function, root)
    positions.position(function, "gid")
    function.write(control.RESULT)

    mark = f"HD_GROUP_SIZE{kernel.group} " if kernel.group and root.flag("declares its group", 20) else ""
    parameters = ", ".join(c_type + parameter for parameter, (c_type, _) in kernel.parameters.items())
    kernel.define(function.text(f"HD_KERNEL {mark}void {name}({parameters})"))
    return Case(name, tuple(kernel.definitions), tuple(argument for _, argument in kernel.parameters.values()),
                kernel.range, kernel.group, kernel.dynamic_bytes)


def grow(seed: int) -> tuple[Node, Case]:
    root = Node(Growth(seed), "kernel")
    case = make_case(root, f"seed{seed}")
    root.growth.is_over = True
    return root, case
