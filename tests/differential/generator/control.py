"""Statements that compute, branch, loop, jump and return."""

from dataclasses import replace

from differential.generator import positions
from differential.generator.expressions import condition, expression, index, variable, variable_names
from differential.generator.function import Exit, Function, Statement, can_nest
from differential.generator.values import (I32, I64, U8, U32, Level, Value, binary, cast, constant, truth, unknown,
                                           within)
from differential.tree import Node

_MOST_ROUNDS = 5  # of one loop


def _mix(function: Function, node: Node) -> None:
    function.mix(expression(function, node, "value", depth=node.number("depth", 1, 3)))


def _let(function: Function, node: Node) -> None:
    value = function.let(node, expression(function, node, "value", function.pick_level(node)))
    if node.flag("is observed", 70):
        function.mix(value)


def _load(function: Function, node: Node) -> None:
    function.observe(node, expression(function, node, "value", likely=["load", "load", "load", "view"]))


def _assignable(function: Function) -> list[str]:
    level = function.level
    return variable_names(function, lambda own: own <= level)


def _assign(function: Function, node: Node) -> None:
    target = variable(function, node.pick("variable", _assignable(function)))
    value = expression(function, node, "value", max(target.level, function.pick_level(node)), 1)
    if node.flag("updates", 65):
        value = binary(target, node.pick("symbol", ["+", "-", "*", "^"], ["+", "+", "+", "-", "*", "^"]), value)
    function.write(f"{target} = {value.bare};")


def _assert(function: Function, node: Node) -> None:
    """It holds, unless the generator has an interval wrong."""
    value = function.let(node, expression(function, node, "value", depth=3))
    function.kernel.define("#include <assert.h>")
    function.write(f"assert({within(value, value.low, value.high)[0].bare});")


def _branch(function: Function, node: Node) -> None:
    test = condition(function, node, "test", function.pick_level(node))
    with function.braces(f"if ({test.bare})", test.level):
        function.block(node)
    if node.flag("has else", 35):
        with function.braces("else", test.level):
            function.block(node, "else")


def _guard(function: Function, node: Node) -> None:
    """Arithmetic that stays within its type only in the threads that do it."""
    value = function.let(node.child("value", "expression"), expression(function, node, "value", depth=1))
    low = node.number("low", value.low, value.high, [0, 1, 3, 17, 40, value.low, value.high - 60])
    test, value = within(value, low, min(value.high, low + node.number("span", 0, 200)))
    with function.braces(f"if ({test.bare})", test.level):
        scaled = binary(cast(value, node.pick("type", [I32, U32, I64])), "*", node.pick("factor", [1, -1, 2]))
        edges = {"zero": -scaled.low, "top": scaled.type.high - scaled.high, "bottom": scaled.type.low - scaled.low}
        moved = function.let(node, binary(scaled, "+", constant(edges[node.pick("edge", list(edges))], scaled.type)))
        function.mix(cast(moved, I64))
        function.block(node)


def _switch(function: Function, node: Node) -> None:
    value = index(function, node, "value", 6, function.pick_level(node))
    labels = ["case 0", "case 1", "default", "case 2", "case 3", "case 5"]
    with function.braces(f"switch ((int){value})", value.level):
        function.add_exit("break;", Level.THREAD)
        for case in node.items("cases", "case", iter(range(node.number("count", 2, 4)))):
            label = case.pick("label", labels)
            labels.remove(label)
            with function.braces(f"{label}:"):
                function.block(case, most=2)
                if case.flag("breaks", 70):
                    function.write("break;")


def _can_loop(function: Function) -> bool:
    return can_nest(function) and function.scope.rounds <= 25


def _enter_loop(function: Function, level: Level) -> None:
    """A jump out of the loop must not part threads that its earlier statements take to be together."""
    scope = function.scope
    exits = tuple(Exit(way.target, None if way.least is None else max(way.least, level)) for way in scope.exits)
    function.scope = replace(scope, exits=exits, rounds=scope.rounds * _MOST_ROUNDS)


def _loop_head(function: Function, node: Node, level: Level) -> tuple[str, str, Value]:
    """What stands before and after the body, and the counter."""
    name, type_ = function.new_name("i"), node.pick("type", [I32, U32, I64, U8], [I32, I32, I32, U32, I64, U8])
    form = node.pick("form", ["for", "do", "while", "down", "halving", "strided"], ["for"] * 3 + [
        "do", "while", "down", "halving", "strided"])
    counter = Value(name, type_, 0, _MOST_ROUNDS, level)
    if form == "halving":
        start = node.pick("start", [2, 4, 16, 21])
        return f"for ({type_} {name} = {start}; {name} > 0; {name} /= 2)", "", replace(counter, low=1, high=start)
    if form == "strided" and level == Level.THREAD and type_ != U8:
        first = positions.position(function, "lid" if function.kernel.group else "gid")
        stride = first.high + 1
        end = node.number("end", 1, _MOST_ROUNDS * stride)
        head = f"for ({type_} {name} = {first}; {name} < {end}; {name} += {stride})"
        return head, "", replace(counter, high=end - 1)
    if node.flag("is counted", 70):
        least = node.number("least", 0, 2)
        count = index(function, node, "count", _MOST_ROUNDS + 1 - least, level)
        count = cast(binary(count, "+", least) if least else count, type_)
    else:
        count = constant(node.number("rounds", 1, 4))
    if form == "down":
        return f"for ({type_} {name} = {count.bare}; {name} > 0; {name}--)", "", counter
    if form not in ("do", "while"):
        return f"for ({type_} {name} = 0; {name} < {count}; {name}++)", "", counter
    function.write(f"{type_} {name} = 0;")
    # Threads that leave in different rounds take different values with them.
    function.know(node, replace(counter, high=_MOST_ROUNDS + 1))
    if form == "do":
        return "do", f"while (++{name} < {count});", counter
    return f"while ({name}++ < {count})", "", counter


def _loop(function: Function, node: Node) -> None:
    level = min(function.pick_level(node), function.level)
    walker, step = None, None
    if node.flag("has a walker", 25):
        start = cast(expression(function, node, "start", depth=1), function.kernel.pick_type(node.child("walker")))
        step = function.let(node.child("step", "expression"),
                            expression(function, node, "step", Level.GROUP, 0, ["constant", "constant", "argument"]))
        low, high = start.low + _MOST_ROUNDS * min(step.low, 0), start.high + _MOST_ROUNDS * max(step.high, 0)
        walker = unknown(function.new_name("j"), start.type)
        if start.type.holds(low, high):
            walker = replace(walker, low=low, high=high)
        function.write(f"{walker.type} {walker} = {start.bare};")
        function.know(node.child("walker"), walker)
    head, tail, counter = _loop_head(function, node, level)
    with function.braces(head, level, tail):
        _enter_loop(function, level)
        function.add_exit("break;", level)
        function.add_exit("continue;", Level.THREAD)
        function.know(node, counter)
        if walker and step:
            function.mix(cast(walker, I64))
            function.write(f"{walker} = {binary(walker, '+', step).bare};")
        function.block(node)


def _tangle(function: Function, node: Node) -> None:
    """A loop with two entries."""
    level = min(function.pick_level(node), function.level)
    counter, top, middle = function.new_name("i"), function.new_name("top"), function.new_name("middle")
    function.write(f"int {counter} = 0;", f"if ({condition(function, node, 'skip', level, 1).bare}) goto {middle};")
    for label, name in ((top, "body"), (middle, "rest")):
        with function.braces(f"{label}:", level):
            _enter_loop(function, level)
            function.block(node, name, most=2)
    function.write(f"if (++{counter} < 3 && {condition(function, node, 'again', level, 1)}) goto {top};")


def _labelled(function: Function, node: Node) -> None:
    label = function.new_name("after")
    with function.braces(""):
        target = function.add_exit(f"goto {label};", Level.THREAD)
        function.block(node)
    if target.is_used:
        function.write(f"{label}:;")


def _open_exits(function: Function) -> list[Exit]:
    level = function.level
    return [way for way in function.scope.exits if way.least is not None and way.least <= level]


def _jump(function: Function, node: Node) -> None:
    exits = _open_exits(function)
    target, least = exits[node.number("exit", 0, len(exits) - 1)]
    test = condition(function, node, "test", max(least or Level.THREAD, function.pick_level(node)))
    level = min(function.level, test.level)
    with function.braces(f"if ({test.bare})", test.level):
        # A jump from in there could leave too few threads for this one.
        function.close_exits()
        if can_nest(function) and node.flag("has a body", 40):
            function.block(node, most=2)
        function.write(target.jump)
    target.level, target.is_used = min(target.level, level), True


def _leave(function: Function, node: Node) -> None:
    """Any threads may return from anywhere, if they meet no one on the way."""
    test = condition(function, node, "test", function.pick_level(node))
    if node.flag("is rarer", 60):
        test = truth(test, "&&", condition(function, node, "second test", depth=1))
    ways = ["return;", f"{RESULT} return;"]
    if function.scope.readers == Level.THREAD:  # otherwise their later stores would race
        ways += [function.tail.jump, *["idle = true;"] * function.has_idlers]
    way = node.pick("way", ways, [*ways, *ways[1:], *ways[2:], *ways[3:] * 4])
    function.tail.is_used |= way == function.tail.jump
    with function.braces(f"if ({test.bare})", Level.THREAD):
        function.close_exits()
        if can_nest(function) and node.flag("has a body", 30):
            function.block(node, most=2)
        if "gid" in way:
            positions.position(function, "gid")
        function.write(way)


RESULT = "out[gid] = h;"

STATEMENTS = {
    "mix": Statement(_mix),
    "let": Statement(_let),
    "load": Statement(_load, lambda function: function.is_kernel),
    "assign": Statement(_assign, lambda function: bool(_assignable(function))),
    "assert": Statement(_assert),
    "branch": Statement(_branch, can_nest),
    "guard": Statement(_guard, can_nest),
    "switch": Statement(_switch, can_nest),
    "loop": Statement(_loop, _can_loop),
    "tangle": Statement(_tangle, _can_loop),
    "labelled": Statement(_labelled, can_nest),
    "jump": Statement(_jump, lambda function: bool(_open_exits(function))),
    "leave": Statement(_leave, lambda function: function.is_kernel and function.kernel.may_leave),
}
