"""Statements that load and store."""

from typing import NamedTuple

from differential.generator import positions
from differential.generator.cells import CONTIGUOUS, POINTERS, SPACES, Cells, memory_of, output_buffer
from differential.generator.expressions import condition, expression, index, input_buffer
from differential.generator.function import Function, Statement, has_buffers, has_room
from differential.generator.values import I8, I16, I32, U8, U32, U64, Integer, Level, binary, cast, constant, unknown
from differential.tree import Node


def _read(function: Function, node: Node) -> None:
    memory = memory_of(function)
    cells = memory.pick(node, "cells", SPACES)
    function.observe(node, unknown(memory.any_element(node, cells), cells.key.type))


def store(function: Function, node: Node, cells: Cells) -> None:
    if node.flag("fills", 25) and cells.key.length <= 4:
        for at in range(cells.key.length):
            value = expression(function, node, f"value {at}", depth=1)
            function.write(f"{cells.element(constant(at))} = {value.bare};")
        return
    target, value = memory_of(function).any_element(node, cells), expression(function, node, "value")
    function.write(f"{target} {node.pick('symbol', ['=', '^='], ['=', '=', '^='])} {value.bare};")


def _write(function: Function, node: Node) -> None:
    memory = memory_of(function)
    store(function, node, memory.pick(node, "cells", memory.writable(SPACES)))


def _aim(function: Function, node: Node) -> None:
    """Chooses a pointer's target, and so its address space, at run time."""
    memory = memory_of(function)
    cells = memory.pick(node, "cells", list(POINTERS))
    spaces = POINTERS[cells.key.space]
    aim, form = memory.address(node, "first", spaces, cells.key), node.pick("form", ["one", "either", "table"])
    if form != "one":
        other, level = memory.address(node, "second", spaces, cells.key), function.pick_level(node)
        if form == "either":
            aim = f"{condition(function, node, 'test', level, 1)} ? {aim} : {other}"
        else:
            aim = f"({cells.key.type} *[]){{{aim}, {other}}}[{index(function, node, 'at', 2, level).bare}]"
    if function.is_kernel and node.flag("is an integer first", 15):
        aim = f"({cells.key.type} *)((uintptr_t)({aim}) + {positions.disguised(function, constant(0))})"
    function.write(f"{cells.pointer} = {aim};")
    target = memory.any_element(node.child("use"), cells)
    function.mix(unknown(target, cells.key.type))
    if function.scope.readers == Level.THREAD and node.flag("stores"):
        function.write(f"{target} = h;")


def _bytes(function: Function, node: Node) -> None:
    """Treats an array as the bytes that it is."""
    memory = memory_of(function)
    cells = memory.pick(node, "cells", memory.writable(CONTIGUOUS))
    size, start = cells.key.length * cells.key.type.bits // 8, f"&{cells.element(constant(0))}"
    form = node.pick("form", ["peek", "poke", "memset", "memmove"])
    if form in ("peek", "poke"):
        byte = f"((uint8_t *){start})[{index(function, node, 'at', size, function.pick_level(node)).bare}]"
        if form == "peek":
            function.observe(node, unknown(byte, U8))
        else:
            function.write(f"{byte} = {expression(function, node, 'value', depth=1).bare};")
        return
    if form == "memset":
        source = expression(function, node, "value", function.pick_level(node), 1).bare
    else:
        other = memory.pick(node, "source", CONTIGUOUS)
        size, source = min(size, other.key.length * other.key.type.bits // 8), f"&{other.element(constant(0))}"
    length = index(function, node, "length", size + 1) if node.flag("varies", 25) else constant(size)
    function.kernel.define("#include <string.h>")
    function.write(f"{form}({start}, {source}, {length.bare});")


def _cursor(function: Function, node: Node) -> None:
    """A pointer that walks over an input, each thread's from its own start and perhaps at its own pace."""
    type_, name = function.kernel.pick_type(node), function.new_name("q")
    source, count = input_buffer(function, type_)
    rounds = index(function, node, "rounds", 4, function.pick_level(node))
    step = function.let(node, cast(index(function, node, "step", 9, function.pick_level(node.child("step"))), I32))
    margin = 5 * 8
    start = index(function, node, "start", count - margin, depth=2)
    sign = node.pick("direction", ["+", "-"])
    function.write(f"const {type_} *{name} = {source} + {binary(start, '+', margin) if sign == '-' else start};")
    with function.braces(f"for (int left = {rounds.bare}; left >= 0; left--, {name} {sign}= {step})"):
        taps = " ^ ".join(f"{name}[{sign.strip('+')}{tap}]" for tap in range(0, 2 * node.number("taps", 1, 4, [1, 3, 4]), 2))
        function.write(f"h += {taps};")


def _vector(function: Function, node: Node) -> None:
    type_, name = function.kernel.pick_type(node).unsigned, function.new_name("w")
    parts = [cast(expression(function, node, f"part {part}", depth=0), type_).bare for part in range(3)]
    places = [index(function, node, use, 4, function.pick_level(node)).bare for use in ("write", "read")]
    symbol = node.pick("symbol", ["+", "*", "^"])
    function.write(f"{type_} __attribute__((vector_size({type_.bits // 2}))) {name} = {{{', '.join(parts)}, 1}};",
                   f"{name}[{places[0]}] ^= h;",
                   f"{name} {symbol}= __builtin_shufflevector({name}, {name}, 1, 2, 3, 0);")
    function.observe(node, unknown(f"{name}[{places[1]}]", type_))


class Record(NamedTuple):
    name: str
    size: int
    fields: tuple[tuple[str, Integer], ...]  # which leave no padding
    definition: str = ""


RECORDS = [
    Record("hd_int2", 8, (("x", I32), ("y", I32))),
    Record("hd_uchar3", 3, (("x", U8), ("y", U8), ("z", U8))),
    Record("hd_uint4", 16, tuple((name, U32) for name in "xyzw")),
    Record("bit_fields", 4, (("a", I32), ("b", I32), ("c", I32)),
           "typedef struct { uint32_t a : 5; int32_t b : 11; uint32_t c : 16; } bit_fields;"),
    Record("mixed", 24, (("a", U8), ("b", I8), ("c", I16), ("d[0]", U32), ("d[1]", U32), ("d[2]", U32),
                         ("e", U64)),
           "typedef struct { uint8_t a; int8_t b; int16_t c; uint32_t d[3]; uint64_t e; } mixed;"),
]


def new_record(function: Function, node: Node) -> tuple[Record, str]:
    """Declares a struct variable, with its fields set or read from a buffer."""
    record, name = node.pick("record", RECORDS), function.new_name("r")
    if record.definition:
        function.kernel.define(record.definition)
    if function.is_kernel and node.flag("is loaded", 60):
        source, count = input_buffer(function, U64)
        at = index(function, node, "from", count * 8 // record.size)
        function.write(f"{record.name} {name} = ((const {record.name} *){source})[{at.bare}];")
    else:
        parts = [f".{field} = {expression(function, node, field, depth=0).bare}" for field, _ in record.fields[-3:]]
        function.write(f"{record.name} {name} = {{{', '.join(parts)}}};")
    return record, name


def _record(function: Function, node: Node) -> None:
    record, name = new_record(function, node)
    (first, _), (field, type_) = record.fields[0], node.pick("field", record.fields)
    function.write(f"{name}.{field} ^= {expression(function, node, 'value', depth=1).bare};")
    if node.flag("is passed", 30):
        head = f"__attribute__((noinline)) static {record.name} turn_{record.name}({record.name} r)"
        function.kernel.define(f"{head} {{\n    r.{first} ^= r.{record.fields[-1][0]};\n    return r;\n}}")
        function.write(f"{name} = turn_{record.name}({name});")
    if function.is_kernel and node.flag("is stored", 60):
        words = -(-function.kernel.threads * record.size // 8) + node.number("slack", 0, 8)
        target = output_buffer(function, node, "uint64_t *", "uint64", (words, 1, 1))
        place = positions.position(function, "gid")
        function.write(f"(({record.name} *){target})[{place}] = {name};")
    function.observe(node, unknown(f"{name}.{field}", type_))


def _same_store(function: Function, node: Node) -> None:
    """Threads may store the same value to the same place."""
    type_, count = function.kernel.pick_type(node), node.pick("count", [1, 16, 100])
    name = output_buffer(function, node, f"{type_} *", type_.dtype, (count, 1, 1))
    at = function.let(node, index(function, node, "at", count, function.pick_level(node)))
    function.write(f"{name}[{at}] = {binary(at, '+', 1).bare if node.flag('varies') else 7};")


STATEMENTS = {
    "read": Statement(_read, has_room),
    "write": Statement(_write, has_room),
    "aim": Statement(_aim, has_room),
    "bytes": Statement(_bytes, has_room),
    "cursor": Statement(_cursor, has_buffers),
    "vector": Statement(_vector),
    "record": Statement(_record, has_room),
    "same store": Statement(_same_store, has_buffers),
}
