"""Atomics whose results do not depend on the order of threads."""

from differential.case import Buffer
from differential.generator import positions
from differential.generator.cells import ATOMIC, memory_of, output_buffer, shared_array
from differential.generator.expressions import expression, index
from differential.generator.function import Function, Statement, has_buffers
from differential.generator.values import I8, U32, WORDS, Integer, Level, cast, unknown
from differential.tree import Node

_OPERATIONS = ["add", "min", "max", "and", "or", "xor"]
_BINS = 8


class Tallies:
    """Arrays that any thread updates, each by one operation that commutes."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.in_buffers: dict[tuple[str, str], str] = {}
        self.shared: dict[tuple[str, Integer], str] = {}

    def buffer(self, operation: str, c_type: str, dtype: str) -> str:
        if (operation, dtype) not in self.in_buffers:
            node = self.function.root.child(f"tally {operation} {dtype}")
            self.in_buffers[operation, dtype] = output_buffer(self.function, node, f"{c_type} *", dtype, (_BINS, 1, 1))
        return self.in_buffers[operation, dtype]

    def in_shared(self, operation: str, type_: Integer) -> str:
        function = self.function
        if (operation, type_) not in self.shared:
            name = shared_array(function, function.root.child(f"shared tally {operation} {type_}"), type_, _BINS)
            first, stride = positions.position(function, "lid"), function.kernel.group_threads
            function.prologue += [f"for (int at = {first}; at < {_BINS}; at += {stride}) {name}[at] = 77 * at;",
                                  "hd_barrier();"]
            self.shared[operation, type_] = name
        return self.shared[operation, type_]


def read_shared_tallies(function: Function, node: Node) -> None:
    """For where the whole group only reads."""
    for (_, type_), name in list(function.part(Tallies).shared.items()):
        at = index(function, node, "bin", _BINS)
        function.mix(unknown(f"{name}[{at.bare}]", type_))


def _tally(function: Function, node: Node) -> None:
    tallies, type_ = function.part(Tallies), function.kernel.pick_type(node, WORDS)
    operation = node.pick("operation", _OPERATIONS, ["add", "add", *_OPERATIONS])
    at = index(function, node, "bin", _BINS, function.pick_level(node.child("bin")))
    value = expression(function, node, "value", function.pick_level(node), 1)
    form = node.pick("form", ["buffer", "shared", "real", "retry", "ticket"], ["buffer", "shared"] * 3 + [
        "real", "real", "retry", "ticket"])
    if form == "shared" and function.kernel.group and function.scope.readers == Level.THREAD:
        function.write(f"hd_atomic_{operation}(&{tallies.in_shared(operation, type_)}[{at.bare}], {value.bare});")
    elif form == "real":
        # Sums of these small whole numbers are exact.
        c_type, operation = "float" if type_.bits == 32 else "double", operation if operation[0] == "m" else "add"
        name = tallies.buffer(operation, c_type, f"float{type_.bits}")
        function.write(f"hd_atomic_{operation}(&{name}[{at.bare}], {cast(value, I8)} % 4);")
    elif form in ("retry", "ticket"):
        type_ = type_.unsigned
        name = tallies.buffer("add" if form == "retry" else form, str(type_), type_.dtype)
        with function.braces(""):
            function.write(f"{type_} *const cell = &{name}[{at.bare}];", f"const {type_} more = {value.bare};")
            if form == "retry":
                function.write(f"{type_} old = hd_atomic_load(cell), seen;",
                               "while ((seen = hd_atomic_cas(cell, old, old + more)) != old) old = seen;")
            else:
                # In any order, these add up to the square of the last value less the square of the first.
                squares = tallies.buffer("add", str(type_), type_.dtype)
                function.write(f"hd_atomic_add({squares}, (2 * hd_atomic_add(cell, more) + more) * more);")
    else:
        name = tallies.buffer(operation, str(type_), type_.dtype)
        function.write(f"hd_atomic_{operation}(&{name}[{at.bare}], {value.bare});")


def _own_atomic(function: Function, node: Node) -> None:
    """On a thread's own memory, any operation and its result will do."""
    memory = memory_of(function)
    cells = memory.pick(node, "cells", ATOMIC, types=WORDS)
    cell, value = f"&{memory.any_element(node, cells)}", expression(function, node, "value", depth=1)
    operation = node.pick("operation", [*_OPERATIONS, "exchange", "cas", "load", "store"])
    if operation == "store":
        function.write(f"hd_atomic_store({cell}, {value.bare});")
        return
    operands = {"load": "", "cas": f", {cell[1:]} ^ (h & 1), {value.bare}"}.get(operation, f", {value.bare}")
    function.observe(node, unknown(f"hd_atomic_{operation}({cell}{operands})", cells.key.type))


def _fence(function: Function, node: Node) -> None:
    function.write(f"hd_fence_{node.pick('scope', ['group', 'device', 'system'])}();")


def _publish(function: Function, _node: Node) -> None:
    """The last thread to count itself, if all do, sums what all wrote."""
    threads, own = function.kernel.threads, positions.position(function, "gid")
    name = function.new_name("b")
    function.kernel.add_parameter(f"{U32} *", Buffer(name, U32.dtype, (threads + 2, 1, 1), False, True))
    function.write(f"{name}[{own} + 2] = h;", "hd_fence_device();")
    with function.braces(f"if (hd_atomic_add({name}, 1) == {threads - 1})"):
        function.write("hd_fence_device();", f"for (int at = 0; at < {threads}; at++) {name}[1] += {name}[at + 2];")


STATEMENTS = {
    "tally": Statement(_tally, has_buffers),
    "own atomic": Statement(_own_atomic, lambda it: has_buffers(it) and it.scope.readers == Level.THREAD),
    "fence": Statement(_fence),
    "publish": Statement(_publish, lambda function: has_buffers(function) and function.scope.depth == 0),
}
