"""Cuts a tree of choices down for as long as its kernel still fails."""

import math
import time
from typing import Callable, Iterator, TypeVar

from differential.case import Case, source_of
from differential.generator import make_case
from differential.tree import Node

T = TypeVar("T")
_MOST_SEARCHED = 1000  # larger numbers are no sizes


def size_of(case: Case) -> int:
    return len(source_of([case])) + math.prod(case.range) + sum(math.prod(buffer.size) for buffer in case.outputs)


def walk(node: Node) -> Iterator[Node]:
    """Sees the changes that are made to a node while it is current."""
    yield node
    for other in node.offspring():
        yield from walk(other)


def _nearest(node: Node, sort: str) -> Iterator[Node]:
    for other in node.offspring():
        yield from [other] if other.sort == sort else _nearest(other, sort)


class _Shrinker:
    def __init__(self, root: Node, case: Case, still_fails: Callable[[Case], bool], seconds: float) -> None:
        self.root = root
        self.case = case
        self.still_fails = still_fails
        self.deadline = time.monotonic() + seconds
        self.tried: set[Case] = set()

    def attempt(self, table: dict[str, T], name: str, value: T | None) -> bool:
        """Replaces or removes an entry of a node, and restores it unless that is a step forward."""
        if name not in table or time.monotonic() > self.deadline:
            return False
        old = table.pop(name)
        if value is not None:
            table[name] = value
        case = make_case(self.root, self.case.name)
        if case == self.case:
            return True
        if size_of(case) < size_of(self.case) and case not in self.tried:
            self.tried.add(case)
            if self.still_fails(case):
                self.case = case
                return True
        table[name] = old
        return False

    def cut_lists(self, node: Node) -> None:
        """Drops runs of items, or puts the items inside one in its place."""
        for name in list(node.lists):
            run = len(node.lists[name])
            while run > 0:
                for start in reversed(range(0, len(node.lists[name]), run)):
                    items = node.lists[name]
                    self.attempt(node.lists, name, items[:start] + items[start + run:])
                run //= 2
            for place in reversed(range(len(node.lists[name]))):
                items = node.lists[name]
                if inner := list(_nearest(items[place], items[place].sort)):
                    self.attempt(node.lists, name, items[:place] + inner + items[place + 1:])

    def cut_children(self, node: Node) -> None:
        """Drops a child, or puts one of its own sort from inside it in its place."""
        for name, child in list(node.children.items()):
            stand_ins = list(_nearest(child, child.sort)) if child.sort != "part" else []
            for stand_in in (None, *stand_ins):
                if self.attempt(node.children, name, stand_in):
                    break

    def cut_choices(self, node: Node) -> None:
        for name, value in list(node.choices.items()):
            if not self.attempt(node.choices, name, None) and type(value) is int:
                step = value // 2 if value < _MOST_SEARCHED else 0
                while step > 0:
                    if self.attempt(node.choices, name, value - step):
                        value -= step
                    step = step // 2


def shrink(root: Node, case: Case, still_fails: Callable[[Case], bool], seconds: float) -> Case:
    """Changes the tree. After `seconds` it gives the smallest case so far."""
    shrinker = _Shrinker(root, case, still_fails, seconds)
    while True:
        before = shrinker.case
        for cut in (shrinker.cut_lists, shrinker.cut_children, shrinker.cut_choices):
            for node in walk(root):
                cut(node)
        if shrinker.case == before:
            return before
