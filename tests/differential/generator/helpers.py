"""Functions that the kernel calls, with pointers into any memory and with meetings of their own."""

from contextlib import nullcontext
from dataclasses import replace

from differential.generator.cells import CONTIGUOUS, Key, memory_of, pointed_cells
from differential.generator.expressions import expression
from differential.generator.function import Function, Kernel, Statement, has_room
from differential.generator.values import U32, Level, unknown
from differential.tree import Node

_HELPER_COUNT = 2  # each may call those before it
_ASSUMED_ROUNDS = 25


def _signature(kernel: Kernel, number: int) -> tuple[Level, Key]:
    """Who must call it together, and what its pointer aims at."""
    node = kernel.root.child(f"helper {number}")
    level = node.pick("callers", list(Level), kernel.likely_levels) if kernel.group else Level.THREAD
    return level, Key("parameter", kernel.pick_type(node), node.number("length", 1, 3))


def _define(kernel: Kernel, number: int) -> str:
    name = f"{kernel.name}_helper{number}"
    if name in kernel.helpers:
        return name
    kernel.helpers.add(name)
    node, (level, key) = kernel.root.child(f"helper {number}"), _signature(kernel, number)
    helper = Function(kernel, node, number)
    helper.scope = replace(helper.scope, level=level, depth=2, rounds=_ASSUMED_ROUNDS)
    memory_of(helper).made[key] = pointed_cells(key, "p")
    helper.know(node.child("agreed"), unknown("agreed", key.type, Level.GROUP))
    helper.add_exit("return h + 1;", Level.THREAD)
    helper.block(node)
    helper.write("p[0] ^= h;")
    for observe in helper.epilogue:
        observe()
    helper.write("return h;")
    marks = "__attribute__((noinline)) " if node.flag("stays a call", 40) else ""
    restrict = "restrict " if node.flag("is restricted", 15) else ""
    kernel.define(helper.text(f"{marks}static {U32} {name}({key.type} *{restrict}p, {key.type} agreed, {U32} h)"))
    return name


def _callable(function: Function) -> list[int]:
    count = _HELPER_COUNT if function.helper_number is None else function.helper_number
    return [number for number in range(count) if _signature(function.kernel, number)[0] <= function.level]


def _call(function: Function, node: Node) -> None:
    number, memory = node.pick("helper", _callable(function)), memory_of(function)
    level, key = _signature(function.kernel, number)
    with function.meeting() if level > Level.THREAD else nullcontext():
        pointer = memory.address(node, "cells", memory.writable(CONTIGUOUS), key)
        agreed = expression(function, node, "agreed", Level.GROUP, 0)
        function.write(f"h = {_define(function.kernel, number)}({pointer}, {agreed.bare}, h);")


STATEMENTS = {
    "call": Statement(_call, lambda it: has_room(it) and it.scope.rounds <= _ASSUMED_ROUNDS and bool(_callable(it))),
}
