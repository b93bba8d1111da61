"""Floating point whose every bit IEEE 754 fixes. A statement has one rounding, so fusing cannot change it."""

from differential.case import Buffer
from differential.generator.expressions import expression, index, initial_value
from differential.generator.function import Function, Statement
from differential.generator.values import I8, I32, U32, U64, Level, Value, cast, unknown
from differential.tree import Node

_VARIABLES = {"f0": "float", "f1": "float", "d0": "double"}

# {v} is the variable, {x} an operand, {small} and {other} whole numbers whose product is exact, {f} a suffix.
# Adding zero hides which zero fmin and fmax chose.
_UPDATES = ["{v} + {x}", "{v} - {x}", "{v} * {x}", "{v} / {x}", "{v} + {x}", "{v} * {x}", "-{v}", "{x}",
            "{small} * {other} + {v}", "fma{f}({v}, 0.75f, {x})", "fabs{f}({v})", "floor{f}({v})", "ceil{f}({v})",
            "trunc{f}({v})", "rint{f}({v})", "round{f}({v})", "sqrt(fabs({v}))", "fmin{f}({v}, {x}) + 0",
            "fmax{f}({v}, {x}) + 0", "{v} < {x} ? {v} : {x}", "hd_f16_to_f32(hd_f32_to_f16({v}))",
            "hd_bf16_to_f32(hd_f32_to_bf16({v}))"]


def _bits(function: Function, name: str) -> Value:
    """Devices may differ in which NaN they make."""
    c_type = _VARIABLES[name]
    type_ = U32 if c_type == "float" else U64
    function.kernel.define(f"static {type_} {c_type}_bits({c_type} x) {{\n"
                           f"    return x == x ? __builtin_bit_cast({type_}, x) : 1;\n}}")
    return unknown(f"{c_type}_bits({name})", type_)


class Reals:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.declared: set[str] = set()

    def pick(self, node: Node, choice: str) -> str:
        function, name = self.function, node.pick(choice, list(_VARIABLES), ["f0", "f0", "f0", "f1", "d0"])
        if name not in self.declared:
            self.declared.add(name)
            first = initial_value(function, function.root.child(name))
            function.prologue.append(f"{_VARIABLES[name]} {name} = {first.bare};")
            function.epilogue.append(lambda: function.mix(_bits(function, name)))
        return name


def _operand(function: Function, node: Node, c_type: str) -> str:
    form = node.pick("operand", ["constant", "integer", "variable", "load"])
    if form == "integer":
        return f"({c_type}){expression(function, node, 'value', function.pick_level(node), 1)}"
    if form == "variable":
        return f"({c_type}){function.part(Reals).pick(node, 'other')}"
    if form == "load" and function.is_kernel:
        buffer = Buffer(f"in_{c_type}", "float32" if c_type == "float" else "float64", (600, 1, 1), True, False)
        name = function.kernel.add_parameter(f"const {c_type} *", buffer)
        return f"{name}[{index(function, node, 'at', 600).bare}]"
    return node.pick("constant", ["3.0f", "0.5f", "0.1f", "(-1.7f)", "1e9f", "1e-20f"])


def _update(function: Function, node: Node) -> None:
    name, update = function.part(Reals).pick(node, "variable"), node.pick("update", _UPDATES)
    c_type = _VARIABLES[name]
    parts = {"v": name, "f": "f" if c_type == "float" else ""}
    if "{x}" in update:
        parts["x"] = _operand(function, node, c_type)
    for part in ("small", "other") if "{small}" in update else ():
        parts[part] = f"({c_type}){cast(expression(function, node, part, depth=0), I8)}"
    function.kernel.define("#include <math.h>")
    function.write(f"{name} = {update.format(**parts)};")
    use = node.pick("use", ["none", "bits", "integer", "comparison"], ["none"] * 5 + ["bits", "integer", "comparison"])
    if use == "bits":
        function.observe(node, _bits(function, name))
    elif use == "integer":
        type_ = function.kernel.pick_type(node)
        low, high = max(type_.low, -2**40) // 2, min(type_.high, 2**40) // 2
        function.observe(node, unknown(f"({type_})({name} > {low} && {name} < {high} ? {name} : 0)", type_))
    elif use == "comparison":
        symbol = node.pick("symbol", ["<", ">=", "!=", "=="])
        function.observe(node, Value(f"({name} {symbol} {_operand(function, node.child('with'), c_type)})", I32, 0, 1,
                                     Level.THREAD))


STATEMENTS = {"real": Statement(_update)}
