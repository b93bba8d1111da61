"""Accesses whose lanes lie close together and on no line, or that touch several fields: what the cpu permutes."""

from differential.generator import positions
from differential.generator.cells import output_buffer, shared_array
from differential.generator.expressions import condition, index, input_buffer
from differential.generator.function import Function, Statement, has_buffers
from differential.generator.values import U8, U16, U32, U64, WORDS, Value, unknown
from differential.tree import Node


def _power_of_two(function: Function, node: Node) -> str:
    """At most 64, and known to the compiler or not."""
    if node.flag("is constant", 35):
        return str(1 << node.number("exponent", 0, 6))
    return f"(1 << ({positions.argument(function, 'n')} + {node.number('more', -1, 1)}))"


def _own_place(function: Function, node: Node, thread: Value) -> str:
    """No two threads get the same, and each is below twice the threads plus 200."""
    k = _power_of_two(function, node)
    forms = [f"{thread} ^ {k}", f"{thread} ^ ({k} - 1)", f"2 * {thread} - ({thread} & ({k} - 1))",
             f"2 * {thread} - ({thread} & ({k} - 1)) + {k}", f"2 * {thread} + (({thread} >> 1) & 1)",
             f"{thread} + {thread} / 3", f"{thread.high + 64} - ({thread} ^ {k})"]
    return f"({forms[node.number('form', 0, len(forms) - 1)]}) + {node.number('offset', 0, 70, [0, 0, 0, 1, 17])}"


def _permuted(function: Function, node: Node) -> None:
    type_, kernel = node.pick("type", [U32, U64], [U32, U32, U32, U64]), function.kernel
    is_shared = bool(kernel.group) and node.flag("is shared")
    thread = positions.position(function, "lid" if is_shared else "gid")
    count, place = 2 * (thread.high + 1) + 200, _own_place(function, node, thread)
    # The compiler cannot tell that this is the same place.
    again = f"{place} + {positions.disguised(function, thread)} - {thread}"
    if is_shared:
        name = shared_array(function, node, type_, count)
        function.write(f"{name}[{again}] = h;")
    else:
        name = output_buffer(function, node, f"{type_} *", type_.dtype, (count, 1, 1))
    with function.braces(f"if ({condition(function, node, 'test', depth=1).bare})" if node.flag("is masked") else ""):
        function.write(f"{name}[{place}] = {name}[{place}] * 3 + h + 1;")
    function.mix(unknown(f"{name}[{again}]", type_))


def _nearby_read(function: Function, node: Node) -> None:
    type_ = node.pick("type", [U32, U64, U8], [U32, U32, U32, U64, U8])
    (source, count), thread = input_buffer(function, type_), positions.position(function, "gx")
    shifted = f"((int){thread} + {node.number('shift', -40, 40, [-2, -1, 1, 2])})"
    forms = [shifted, f"({shifted} / 2)", f"({shifted} >> 2)", f"(int)({shifted} * 0.75f)", f"({shifted} ^ 5)",
             f"({shifted} & ~{_power_of_two(function, node)})", f"(50 - {shifted} * 3 / 2)"]
    at = forms[node.number("form", 0, len(forms) - 1)]
    last = f"({count - 6} + {positions.argument(function, 'n')})"
    function.mix(unknown(f"{source}[{at} < 0 ? 0 : {at} > {last} ? {last} : {at}]", type_))


def _fields(function: Function, node: Node) -> None:
    """Reads and writes some fields of the thread's own record, in any order."""
    type_, length = node.pick("type", [U32, U8, U16], [U32, U32, U8, U16]), node.number("length", 2, 9)
    thread = positions.position(function, "gid")
    name = output_buffer(function, node, f"{type_} *", type_.dtype, ((thread.high + 1) * length, 1, 1))
    own = positions.disguised(function, thread) if node.flag("is disguised", 30) else thread
    record, first = function.new_name("q"), node.number("first", 0, length - 1, [0])
    function.write(f"{type_} *const {record} = {name} + {own} * {length};")
    for turn in range(node.number("turns", 2, 16)):
        step = node.child(f"turn {turn}")
        field = step.number("field", 0, length - 1, [(first + turn) % length])
        if step.flag("stores", 20 if turn < length else 85):
            function.write(f"{record}[{field}] = ({type_})(h + {turn});")
        else:
            function.mix(unknown(f"{record}[{field}]", type_))


def _own_row(function: Function, node: Node) -> None:
    (source, count), start = input_buffer(function, U32), function.new_name("c")
    function.write(f"const int {start} = {index(function, node, 'start', count - 20).bare};")
    with function.braces(f"for (int at = 0; at < {positions.argument(function, 'n')} * {node.number('times', 1, 4)}; at++)"):
        function.write(f"h = h * 5 + {source}[{start} + at];")


def _strided(function: Function, node: Node) -> None:
    """A loop by the grid's or the group's stride, whose rounds a group may take together."""
    prefix = "l" if function.kernel.group and node.flag("is by the group") else "g"
    first, stride = positions.position(function, f"{prefix}x"), positions.position(function, f"{prefix}nx")
    (source, count), type_ = input_buffer(function, U32), node.pick("type", WORDS)
    end = min(count - 5, node.number("end", 0, 4 * stride.high))
    with function.braces(f"for ({type_} at = {first}; at < {end} + {positions.argument(function, 'n')}; at += {stride})"):
        if node.flag("skips", 30):
            function.write(f"if ({source}[at] % 3 == 0) continue;")
        function.write(f"h = h * 7 + {source}[at] + (uint32_t)at;")


STATEMENTS = {
    "permuted": Statement(_permuted, has_buffers),
    "nearby read": Statement(_nearby_read, has_buffers),
    "fields": Statement(_fields, has_buffers),
    "strided": Statement(_strided, has_buffers),
    "own row": Statement(_own_row, has_buffers),
}
