"""The kernel and the functions being written, and what may be done at the current place in one."""

import math
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Callable, Iterator, Mapping, NamedTuple, TypeVar, cast

from differential.case import Buffer, Extent, Scalar
from differential.generator.values import INTEGERS, U32, Integer, Level, Value, unknown
from differential.tree import Node

T = TypeVar("T")

HASH = unknown("h", U32)
_FOLD = "static uint32_t fold(uint64_t v) {\n    return (uint32_t)v + 7 * (uint32_t)(v >> 32);\n}"


class Statement(NamedTuple):
    write: Callable[["Function", Node], None]
    is_allowed: Callable[["Function"], bool] = lambda _: True
    meets: Level = Level.THREAD  # who must reach it together


@dataclass
class Kernel:
    name: str
    root: Node
    range: Extent
    group: Extent | None
    may_leave: bool  # threads may return while others go on to a meeting
    statements: Mapping[str, Statement]
    # These four only steer growth.
    likely_statements: list[str]
    likely_levels: list[Level]
    likely_types: list[Integer]
    statements_left: int

    definitions: list[str] = field(default_factory=list)
    helpers: set[str] = field(default_factory=set)
    parameters: dict[str, tuple[str, Scalar | Buffer]] = field(default_factory=dict)  # with their C types
    shared_bytes: int = 0  # static and dynamic
    dynamic_bytes: int = 0

    @property
    def threads(self) -> int:
        return math.prod(self.range)

    @property
    def group_threads(self) -> int:
        return math.prod(self.group or (1,))

    def define(self, text: str) -> None:
        if text not in self.definitions:
            self.definitions.append(text)

    def add_parameter(self, c_type: str, argument: Scalar | Buffer) -> str:
        self.parameters.setdefault(argument.name, (c_type, argument))
        return argument.name

    def pick_type(self, node: Node, among: list[Integer] = INTEGERS) -> Integer:
        return node.pick("type", among, self.likely_types)


@dataclass
class Target:
    """Where a jump goes. Once some threads may have jumped, the rest agree only at `level` until they get there."""

    jump: str
    level: Level = Level.GROUP
    is_used: bool = False


class Exit(NamedTuple):
    target: Target
    least: Level | None  # the threads that must take it together; None if it cannot be taken from here


@dataclass(frozen=True)
class Scope:
    locals: tuple[tuple[int, Value], ...] = ()  # by the serial of the node that made each
    level: Level = Level.GROUP  # of the enclosing conditions
    exits: tuple[Exit, ...] = ()
    depth: int = 0
    rounds: int = 1  # the most times that a thread gets here
    # Between two barriers, these threads read each other's memory, and no one may write it.
    readers: Level = Level.THREAD
    has_variables: bool = True


class Function:
    def __init__(self, kernel: Kernel, root: Node, helper_number: int | None = None) -> None:
        self.kernel = kernel
        self.root = root
        self.helper_number = helper_number
        self.scope = Scope()
        # Whatever the body needs is declared on first use, at the top, before any thread can have left.
        self.prologue: list[str] = []
        self.lines: list[str] = []
        self.epilogue: list[Callable[[], None]] = []  # mixes what was declared into the hash
        self.declared: dict[str, Value] = {}
        self.tail = Target("goto tail;")  # for threads that leave
        self.has_idlers = False  # threads that set `idle` skip every later meeting, and work on
        self._name_count = 0
        self._parts: dict[object, object] = {}

    @property
    def is_kernel(self) -> bool:
        return self.helper_number is None

    @property
    def level(self) -> Level:
        """The threads that are all here, in the same round, if one of them is."""
        return min([self.scope.level, *(way.target.level for way in self.scope.exits)])

    def part(self, kind: Callable[["Function"], T]) -> T:
        """This function's one object of a class that keeps further state."""
        if kind not in self._parts:
            self._parts[kind] = kind(self)
        return cast(T, self._parts[kind])

    def pick_level(self, node: Node) -> Level:
        return node.pick("level", list(Level), self.kernel.likely_levels)

    def new_name(self, prefix: str) -> str:
        self._name_count += 1
        return f"{prefix}{self._name_count}"

    def write(self, *lines: str) -> None:
        self.lines += lines

    def declare(self, name: str, value: Value) -> Value:
        self.prologue.append(f"const {value.type} {name} = {value.bare};")
        self.declared[name] = replace(value, text=name)
        return self.declared[name]

    def let(self, node: Node, value: Value) -> Value:
        name = self.new_name("c")
        self.write(f"const {value.type} {name} = {value.bare};")
        return self.know(node, replace(value, text=name))

    def know(self, node: Node, value: Value) -> Value:
        self.scope = replace(self.scope, locals=((node.serial, value), *self.scope.locals))
        return value

    def mix(self, value: Value) -> None:
        """Makes the thread's result depend on a value, and on the order of such values."""
        if value.type.bits == 64:
            self.kernel.define(_FOLD)
        self.write(f"h = h * 33 + {f'fold({value.bare})' if value.type.bits == 64 else value};")

    def observe(self, node: Node, value: Value) -> None:
        if node.flag("is named", 70):
            value = self.let(node, value)
        self.mix(value)

    @contextmanager
    def inside(self, scope: Scope) -> Iterator[None]:
        outer, self.scope = self.scope, scope
        yield
        self.scope = outer

    @contextmanager
    def braces(self, head: str, level: Level = Level.GROUP, tail: str = "") -> Iterator[None]:
        self.write(f"{head} {{".lstrip())
        with self.inside(replace(self.scope, level=min(self.scope.level, level), depth=self.scope.depth + 1)):
            yield
        self.write(f"}} {tail}".rstrip())

    @contextmanager
    def meeting(self) -> Iterator[None]:
        if self.has_idlers:
            with self.braces("if (!idle)"):
                yield
        else:
            yield

    def add_exit(self, jump: str, least: Level) -> Target:
        """It hides an outer exit with the same jump."""
        target = Target(jump)
        outer = (Exit(way.target, None) if way.target.jump == jump else way for way in self.scope.exits)
        self.scope = replace(self.scope, exits=(Exit(target, least), *outer))
        return target

    def close_exits(self) -> None:
        self.scope = replace(self.scope, exits=tuple(Exit(way.target, None) for way in self.scope.exits))

    def block(self, node: Node, name: str = "body", most: int | None = 3) -> None:
        """A list of statements. With no `most`, it takes all that the kernel has left."""
        kernel = self.kernel
        count = node.number(f"{name} length", 1, most) if most else kernel.statements_left
        wanted = (None for index in range(count) if index == 0 or kernel.statements_left > 0)
        for item in node.items(name, "statement", wanted):
            kernel.statements_left -= 1
            level = self.level if kernel.group else Level.THREAD
            valid = [kind for kind, it in kernel.statements.items() if it.meets <= level and it.is_allowed(self)]
            statement = kernel.statements[item.pick("kind", valid, kernel.likely_statements)]
            if statement.meets > Level.THREAD:
                with self.meeting():
                    statement.write(self, item)
            else:
                statement.write(self, item)

    def text(self, head: str) -> str:
        lines, depth = [], 0
        for line in [f"{head} {{", *self.prologue, *self.lines, "}"]:
            depth -= line.startswith("}")
            lines.append("    " * depth + line)
            depth += line.endswith("{")
        return "\n".join(lines)


def can_nest(function: Function) -> bool:
    return function.scope.depth < 5


def has_room(function: Function) -> bool:
    """Whether one more statement keeps the parameters and the shared memory within any device's limits."""
    kernel = function.kernel
    return len(kernel.parameters) < 20 and kernel.shared_bytes <= 8192


def has_buffers(function: Function) -> bool:
    return function.is_kernel and has_room(function)
