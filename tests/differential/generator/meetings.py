"""Barriers, collectives and warp operations, and the memory traffic that barriers allow."""

from dataclasses import replace
from functools import partial

from differential.case import WARP_SIZE
from differential.generator import positions
from differential.generator.atomics import read_shared_tallies
from differential.generator.cells import Cells, memory_of
from differential.generator.expressions import clamp, condition, expression, index
from differential.generator.function import Function, Statement, can_nest, has_buffers, has_room
from differential.generator.memory import new_record, store
from differential.generator.values import (I16, I32, U64, Level, Value, binary, cast, constant, select, truth,
                                           unknown)
from differential.tree import Node

_SCOPES = {Level.GROUP: "group", Level.WARP: "warp"}
_BARRIERS = {Level.GROUP: "hd_barrier();", Level.WARP: "hd_warp_barrier();"}


def _barrier(level: Level, function: Function, _node: Node) -> None:
    function.write(_BARRIERS[level])


def _vote(level: Level, function: Function, node: Node) -> None:
    threads = function.kernel.group_threads
    most = {"barrier_count": threads, "barrier_any": 1, "barrier_all": 1} if level == Level.GROUP else {
        "ballot": U64.high, "warp_any": 1, "warp_all": 1}
    name, test = node.pick("name", list(most)), condition(function, node, "test", function.pick_level(node))
    function.observe(node, Value(f"hd_{name}({test.bare})", U64 if name == "ballot" else I32, 0, most[name], level))


def _reduce(level: Level, function: Function, node: Node) -> None:
    operation = node.pick("operation", ["sum", "min", "max"])
    call, value = f"hd_{_SCOPES[level]}_{operation}", expression(function, node, "value", function.pick_level(node), 1)
    if node.flag("is real", 20):  # and exact, in any order
        real = node.pick("real type", ["float", "double"])
        function.observe(node, unknown(f"(int32_t){call}(({real}){cast(value, I16)})", I32, level))
        return
    threads, type_ = function.kernel.group_threads, value.type.promoted
    if operation != "sum":
        function.observe(node, Value(f"{call}({value.bare})", type_, value.low, value.high, level))
        return
    if not type_.holds(value.low * threads, value.high * threads):
        value = cast(value, type_.unsigned)
    function.observe(node, unknown(f"{call}({value.bare})", value.type.promoted, level))


def _live_thread(function: Function, node: Node, level: Level) -> Value:
    threads = function.kernel.group_threads
    if not function.kernel.may_leave:
        return index(function, node, "thread", threads, level)
    call = f"hd_group_{node.pick('end', ['min', 'max'])}({cast(positions.position(function, 'lid'), I32).bare})"
    return function.let(node.child("thread"), Value(call, I32, 0, threads - 1, Level.GROUP))


def _pass_round(function: Function, node: Node, call: str, operands: str, level: Level) -> Value:
    """Gives a scalar or a struct to a collective, and returns a scalar of the result."""
    if node.flag("is a struct", 20):
        record, name = new_record(function, node)
        function.write(f"{name} = {call}({name}, {operands});")
        field, type_ = node.pick("field", record.fields)
        return unknown(f"{name}.{field}", type_, level)
    value = expression(function, node, "value", depth=1)
    name = function.new_name("c")
    function.write(f"const {value.type} {name} = {call}(({value.type}){value}, {operands});")
    return replace(value, text=name, level=level)


def _broadcast(function: Function, node: Node) -> None:
    source = _live_thread(function, node, Level.GROUP)
    function.observe(node, _pass_round(function, node, "hd_group_broadcast", source.bare, Level.GROUP))


_SOURCE_LANE = """static bool is_present(int source, int width) {
    const int lane = hd_lane_id();
    return hd_ballot(true) >> (source >= 0 && source / width == lane / width ? source : lane) & 1;
}"""


def _shuffle(function: Function, node: Node) -> None:
    kernel = function.kernel
    width = node.pick("width", [32, 16, 8, 4, 2, 1], [32, 32, 32, 32, 16, 8, 4, 2, 1])
    if node.flag("is by a constant"):
        operand = constant(node.number("operand", 0, 33, [1, 1, 2, 4, 8, 16, 0, 3, 7, 31, 32, 33]))
    else:
        operand = function.let(node.child("by"), cast(index(function, node, "by", 40, function.pick_level(node)), I32))
    sources = {"": f"hd_lane_id() / {width} * {width} + {operand} % {width}", "_up": f"hd_lane_id() - {operand}",
               "_down": f"hd_lane_id() + {operand}", "_xor": f"hd_lane_id() ^ {operand}"}
    mode, operands = node.pick("mode", list(sources)), operand.bare
    if width < WARP_SIZE:
        is_hidden = function.is_kernel and node.flag("hides the width", 20)
        operands += f", {width} * ({positions.argument(function, 'n')} > 0)" if is_hidden else f", {width}"
    value = _pass_round(function, node, f"hd_shuffle{mode}", operands, Level.THREAD)
    if kernel.may_leave or kernel.group_threads % WARP_SIZE != 0:
        kernel.define(_SOURCE_LANE)
        is_present = Value(f"is_present({sources[mode]}, {width})", I32, 0, 1, Level.THREAD)
        value = select(is_present, value, constant(0))
    function.observe(node, value)


def _tile(function: Function, node: Node) -> None:
    """A shared variable in a block of its own, which helpers can have too."""
    kernel, name, type_ = function.kernel, function.new_name("s"), function.kernel.pick_type(node)
    x, y, z = kernel.group or (1, 1, 1)
    kernel.shared_bytes += kernel.group_threads * type_.bits // 8
    own = "".join(f"[{positions.position(function, f'l{axis}')}]" for axis in "zyx")
    function.write(f"HD_SHARED {type_} {name}[{z}][{y}][{x}];",
                   f"{name}{own} = {expression(function, node, 'value', depth=1).bare};", "hd_barrier();")
    if not kernel.may_leave and node.flag("is a product"):
        # As in a tiled matrix product, whose rows the cpu interleaves.
        with function.braces(f"for (int at = 0; at < {min(x, y, 8)}; at++)"):
            function.write(f"h += (uint32_t){name}[lz][ly][at] * (uint32_t){name}[lz][at][lx];")
    else:
        thread = function.let(node.child("source"), _live_thread(function, node, function.pick_level(node)))
        function.mix(unknown(f"{name}[{thread} / {x * y}][{thread} / {x} % {y}][{thread} % {x}]", type_))
    function.write("hd_barrier();")


def _peek(function: Function, node: Node, cells: Cells) -> None:
    """Reads another thread's cells."""
    threads = function.kernel.group_threads
    if function.scope.readers == Level.GROUP:
        thread = index(function, node, "thread", threads, function.pick_level(node), 2)
    else:
        first = binary(binary(positions.position(function, "lid"), "/", WARP_SIZE), "*", WARP_SIZE)
        thread = clamp(function, binary(first, "+", index(function, node, "thread", WARP_SIZE)), threads)
    at = index(function, node, "at", cells.key.length)
    element = cells.neighbour(thread, at) if cells.neighbour else cells.element(at)
    function.observe(node, unknown(element, cells.key.type))


def _pick_visible(function: Function, node: Node) -> Cells:
    spaces = ["shared", "buffer", "planes"] if node.flag("is anywhere", 35) else ["shared"]
    return memory_of(function).pick(node, "cells", spaces)


def exchange(level: Level, function: Function, node: Node) -> None:
    """Outside such a pair of barriers a thread touches only its own cells. Between them it reads anyone's."""
    cells = _pick_visible(function, node)
    if function.scope.readers == Level.THREAD and node.flag("stores", 70):
        store(function, node.child("store"), cells)
    function.write(_BARRIERS[level])
    with function.braces(""):
        function.scope = replace(function.scope, readers=max(level, function.scope.readers))
        function.close_exits()
        _peek(function, node.child("peek"), cells)
        if level == Level.GROUP:
            read_shared_tallies(function, node)
        if can_nest(function) and node.flag("has a body", 35):
            function.block(node, most=2)
    function.write(_BARRIERS[level])


def _halve(function: Function, node: Node) -> None:
    """The classic reduction, in which each round has half the threads of the last."""
    cells, threads = _pick_visible(function, node), function.kernel.group_threads
    function.write("hd_barrier();")
    if not cells.neighbour or threads == 1:
        return
    own, top = positions.position(function, "lid"), 1 << (threads - 1).bit_length() - 1
    half = Value(function.new_name("half"), I32, 1, top, Level.GROUP)
    with function.braces(f"for (int {half} = {top}; {half} > 0; {half} /= 2)"):
        test, other = truth(own, "<", half), binary(own, "+", half)
        if 2 * top != threads:
            test = truth(test, "&&", truth(other, "<", threads))
        with function.braces(f"if ({test.bare})"):
            element = cells.neighbour(replace(other, high=threads - 1), constant(0))
            function.write(f"{cells.element(constant(0))} ^= {element} >> 1;")
        function.write("hd_barrier();")


def _bounded_row(function: Function, node: Node) -> None:
    """Between two barriers, only the threads on one side of a bound have work."""
    x = positions.position(function, "lx")
    bound = index(function, node, "bound", x.high + 3, Level.GROUP)
    test = truth(x, node.pick("symbol", ["<", "<=", ">=", ">"], ["<", "<", "<", "<=", "<=", ">=", ">"]), bound)
    function.write("hd_barrier();")
    with function.braces(f"if ({test.bare})", Level.THREAD):
        function.close_exits()
        if node.flag("is plain", 60) and function.scope.readers == Level.THREAD:
            store(function, node, _pick_visible(function, node))
        else:
            function.block(node, most=2)
    function.write("hd_barrier();")


STATEMENTS = {
    **{f"{scope} {name}": Statement(partial(write, level), meets=level) for level, scope in _SCOPES.items()
       for name, write in (("barrier", _barrier), ("vote", _vote), ("reduce", _reduce))},
    "group exchange": Statement(partial(exchange, Level.GROUP), has_buffers, Level.GROUP),
    "warp exchange": Statement(partial(exchange, Level.WARP), has_buffers, Level.WARP),
    "peek": Statement(lambda function, node: _peek(function, node, _pick_visible(function, node)),
                      lambda function: has_buffers(function) and function.scope.readers > Level.THREAD),
    "broadcast": Statement(_broadcast, meets=Level.GROUP),
    "shuffle": Statement(_shuffle, meets=Level.WARP),
    "bounded row": Statement(_bounded_row, lambda it: has_buffers(it) and can_nest(it), Level.GROUP),
    "tile": Statement(_tile, has_room, Level.GROUP),
    "halve": Statement(_halve, lambda it: has_buffers(it) and it.scope.readers == Level.THREAD, Level.GROUP),
}
