"""Memory that one thread owns, wherever it lies."""

from dataclasses import dataclass
from typing import Callable, NamedTuple

from differential.case import Buffer, Extent
from differential.generator import positions
from differential.generator.expressions import index, initial_value
from differential.generator.function import Function
from differential.generator.values import (I8, I32, INTEGERS, WORDS, Integer, Level, Value, binary, cast, constant,
                                           unknown)
from differential.tree import Node

PRIVATE = ["private", "member"]
# A pointer aims at any of the others, and changes its aim. An "outer pointer" never aims at private memory.
_ADDRESSABLE = [*PRIVATE, "buffer", "shared"]
POINTERS = {"pointer": _ADDRESSABLE, "outer pointer": ["buffer", "shared"]}
CONTIGUOUS = [*_ADDRESSABLE, *POINTERS, "parameter"]
ATOMIC = ["buffer", "shared", "planes", "view", "outer pointer"]
SPACES = [*CONTIGUOUS, "planes", "view"]
_COUNTS = [1, 2, 3, 4, 7, 12]


class Key(NamedTuple):
    space: str
    type: Integer
    length: int


@dataclass(frozen=True)
class Cells:
    """An array that each thread has its own of, always initialized."""

    key: Key
    element: Callable[[Value], str]
    # The element of any thread in the group, by its linear id.
    neighbour: Callable[[Value, Value], str] | None = None
    pointer: str = ""  # the variable, if the array is what one aims at


def output_buffer(function: Function, node: Node, c_type: str, dtype: str, size: Extent) -> str:
    name = function.new_name("b")
    is_random = "int" in dtype and node.flag("is random")
    return function.kernel.add_parameter(c_type, Buffer(name, dtype, size, is_random, True))


def shared_array(function: Function, node: Node, type_: Integer, count: int) -> str:
    kernel, name, size = function.kernel, function.new_name("s"), count * type_.bits // 8
    if node.flag("is dynamic", 20):
        start = f"(char *)hd_shared_dynamic() + {kernel.dynamic_bytes}"
        function.prologue.append(f"{type_} *const {name} = ({type_} *)({start});")
        kernel.dynamic_bytes += -(-size // 8) * 8
    else:
        function.prologue.append(f"HD_SHARED {type_} {name}[{count}];")
    kernel.shared_bytes += size
    return name


def _place(function: Function, node: Node, thread: Value, count: int) -> Value:
    """Gives each of `count` threads a place of its own."""
    thread = cast(thread, node.pick("index type", WORDS))
    forms = ["same", "reversed", "rotated", "flipped", "wrapped", "wrapped back", "byte"]
    form, shift = node.pick("order", forms, ["same"] * 6 + forms), node.number("shift", 1, 70)
    mask = (1 << (count - 1).bit_length()) - 1
    if form == "reversed":
        return binary(constant(count - 1), "-", thread)
    if form == "rotated":
        return binary(binary(thread, "+", shift), "%", count)
    if form == "flipped":
        return binary(thread, "^", shift & mask)
    if form == "wrapped":
        return binary(binary(thread, "+", shift), "&", mask)
    if form == "wrapped back":
        return binary(binary(thread, "-", positions.argument(function, "u")), "&", mask)
    if form == "byte":
        low_byte = binary(cast(binary(thread, "+", shift + 60), I8), "+", 128)
        return binary(low_byte, "+", binary(binary(thread, ">>", 8), "<<", 8))
    return thread


def _scaled(place: Value, factor: int, offset: Value) -> Value:
    place = place if factor == 1 else binary(place, "*", factor)
    return place if offset.high == 0 else binary(place, "+", offset)


class Memory:
    """A function's cells, each made when it is first picked."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.made: dict[Key, Cells] = {}

    def pick(self, parent: Node, name: str, spaces: list[str], like: Key | None = None,
             types: list[Integer] = INTEGERS) -> Cells:
        """With `like`, cells of its type and at least its length."""
        function, node, least = self.function, parent.child(name), like.length if like else 1
        given = [key for key in self.made if key.space == "parameter"]
        if "parameter" in spaces and given and not like and node.flag("is the parameter", 70):
            return self.made[given[0]]
        valid = [space for space in spaces if self._offers(space)]
        # Mostly what has been used before, so that loads see stores.
        earlier = [key for key in self.made if key.space in valid]
        hint = node.pick("hint", earlier) if earlier and node.flag("follows the hint", 70) else None
        space = node.pick("space", valid, [hint.space] if hint else valid + ["buffer"] * 2)
        type_ = node.pick("type", [like.type] if like else types, [hint.type] if hint else function.kernel.likely_types)
        counts = [count for count in _COUNTS if count >= least and (count <= 4 or space in PRIVATE)]
        likely = counts[1:] if space in PRIVATE else [1, 1, *counts]
        length = node.pick("count", [1] if space == "view" else counts, [hint.length] if hint else likely)
        key = Key(space, type_, length)
        if key not in self.made:
            self.made[key] = self._make(key, function.root.child(f"cells {key}"))
        return self.made[key]

    def _offers(self, space: str) -> bool:
        function = self.function
        if space in PRIVATE or space == "pointer":
            return True
        return function.is_kernel and space != "parameter" and (space != "shared" or bool(function.kernel.group))

    def address(self, node: Node, name: str, spaces: list[str], like: Key) -> str:
        """Of as many elements as `like` has, and of its type."""
        cells = self.pick(node, name, spaces, like)
        offset = index(self.function, node, f"{name} offset", cells.key.length - like.length + 1)
        return f"&{cells.element(offset)}"

    def _make(self, key: Key, node: Node) -> Cells:
        if key.space in PRIVATE:
            return self._make_private(key, node)
        if key.space in POINTERS:
            name = self.function.new_name("p")
            first = self.pick(node, "first aim", POINTERS[key.space], key)
            self.function.prologue.append(f"{key.type} *{name} = &{first.element(constant(0))};")
            return pointed_cells(key, name)
        return {"shared": self._make_shared, "view": self._make_view}.get(key.space, self._make_buffer)(key, node)

    def _make_private(self, key: Key, node: Node) -> Cells:
        function = self.function
        name, first = function.new_name("a"), initial_value(function, node).bare
        if key.space == "member":
            function.prologue.append(
                f"struct {{ uint8_t tag; {key.type} cells[{key.length}]; }} {name} = {{1, {{{first}}}}};")
            name += ".cells"
        else:
            function.prologue.append(f"{key.type} {name}[{key.length}] = {{{first}}};")
        cells = Cells(key, lambda at: f"{name}[{at.bare}]")
        self._observe_at_end(cells, node)
        return cells

    def _make_shared(self, key: Key, node: Node) -> Cells:
        function, threads = self.function, self.function.kernel.group_threads
        own = positions.position(function, "lid")
        name = shared_array(function, node, key.type, (_place(function, node, own, threads).high + 1) * key.length)

        def neighbour(thread: Value, at: Value) -> str:
            return f"{name}[{_scaled(_place(function, node, thread, threads), key.length, at).bare}]"

        first = initial_value(function, node).bare
        function.prologue += [f"{neighbour(own, constant(at))} = {first};" for at in range(key.length)]
        cells = Cells(key, lambda at: neighbour(own, at), neighbour)
        self._observe_at_end(cells, node)
        return cells

    def _make_buffer(self, key: Key, node: Node) -> Cells:
        """A thread's elements lie together, or in "planes" of one element from each thread."""
        function, kernel = self.function, self.function.kernel

        def owner_of(thread: Value) -> Value:
            return _scaled(positions.position(function, "bid"), kernel.group_threads, thread)

        is_by_group = bool(kernel.group) and node.flag("is by group")
        own = owner_of(positions.position(function, "lid")) if is_by_group else positions.position(function, "gid")
        places = _place(function, node, own, kernel.threads).high + 1
        # The slack shows a store from a lane past the end.
        size = places * key.length + node.number("slack", 0, 32)
        name = output_buffer(function, node, f"{key.type} *", key.type.dtype, (size, 1, 1))

        def element(owner: Value, at: Value) -> str:
            place = _place(function, node, owner, kernel.threads)
            if key.space == "planes":
                return f"{name}[{(_scaled(at, places, place) if at.high > 0 else place).bare}]"
            return f"{name}[{_scaled(place, key.length, at).bare}]"

        return Cells(key, lambda at: element(own, at),
                     (lambda thread, at: element(owner_of(thread), at)) if is_by_group else None)

    def _make_view(self, key: Key, node: Node) -> Cells:
        function = self.function
        axes = node.pick("axes", [(0, 1, 2), (1, 0, 2), (2, 0, 1)], [(0, 1, 2)] * 3 + [(1, 0, 2), (2, 0, 1)])
        x, y, z = (function.kernel.range[axis] for axis in axes)
        name = output_buffer(function, node, f"hd_view_{key.type.short} ", key.type.dtype,
                             (x + node.number("slack", 0, 5), y, z))
        used = axes[: 3 if z > 1 else 2 if y > 1 else 1]
        at = [positions.position(function, f"g{'xyz'[axis]}").text for axis in used]
        if node.flag("is mirrored", 20):
            at[0] = f"{name}.size.x - 1 - {at[0]}"
        return Cells(key, lambda _: f"HD_AT({name}, {', '.join(at)})")

    def _observe_at_end(self, cells: Cells, node: Node) -> None:
        function, count = self.function, cells.key.length

        def observe() -> None:
            with function.braces(f"for (int at = 0; at < {count}; at++)"):
                function.mix(unknown(cells.element(Value("at", I32, 0, count - 1, Level.GROUP)), cells.key.type))

        if node.flag("is observed", 70):
            function.epilogue.append(observe)

    def writable(self, spaces: list[str]) -> list[str]:
        return spaces if self.function.scope.readers == Level.THREAD else [it for it in spaces if it in PRIVATE]

    def any_element(self, node: Node, cells: Cells) -> str:
        function = self.function
        if node.flag("is at a constant", 40):
            return cells.element(constant(node.number("place", 0, cells.key.length - 1)))
        return cells.element(index(function, node, "at", cells.key.length, function.pick_level(node)))


def pointed_cells(key: Key, pointer: str) -> Cells:
    return Cells(key, lambda at: f"{pointer}[{at.bare}]", pointer=pointer)


def memory_of(function: Function) -> Memory:
    return function.part(Memory)
