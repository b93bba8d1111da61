"""The tree of choices that a kernel is made from.

The generator asks a node for each choice, and says which answers would be valid. A growing tree draws an answer
and records it. A finished tree repeats its record or, where that is missing or no longer valid, gives the simplest
answer. So every tree stands for a valid kernel, however it has been cut, and the shrinker needs to know no C.
"""

import random
from dataclasses import dataclass, field
from typing import Iterator, Sequence, TypeVar

T = TypeVar("T")


class Growth:
    """What the nodes of one tree share."""

    def __init__(self, seed: int) -> None:
        # Of the generator's methods, Python promises only that random() stays the same.
        self._random = random.Random(seed).random
        self.is_over = False
        self.node_count = 0

    def below(self, limit: int) -> int:
        bits = 0
        for _ in range(limit.bit_length() // 32 + 2):
            bits = bits << 32 | int(self._random() * 2**32)
        return bits % limit


@dataclass(eq=False)
class Node:
    growth: Growth
    sort: str  # a node can stand in for any other of its sort
    serial: int = 0  # lets a later choice name what this node declares
    choices: dict[str, object] = field(default_factory=dict)
    children: dict[str, "Node"] = field(default_factory=dict)
    lists: dict[str, list["Node"]] = field(default_factory=dict)

    def pick(self, name: str, valid: Sequence[T], likely: Sequence[T] = ()) -> T:
        """One of `valid`, which starts with the simplest. Growth draws from what is valid of `likely`, if any."""
        if name not in self.choices and not self.growth.is_over:
            drawn = [option for option in likely if option in valid] or valid
            self.choices[name] = drawn[self.growth.below(len(drawn))]
        recorded = self.choices.get(name)
        return next((option for option in valid if option == recorded), valid[0])

    def flag(self, name: str, percent: int = 50) -> bool:
        if name not in self.choices and not self.growth.is_over:
            self.choices[name] = self.growth.below(100) < percent
        return bool(self.choices.get(name))

    def number(self, name: str, low: int, high: int, likely: Sequence[int] = ()) -> int:
        """From `low` to `high`. The simplest is the nearest to zero."""
        if name not in self.choices and not self.growth.is_over:
            drawn = likely or range(low, high + 1)
            self.choices[name] = drawn[self.growth.below(len(likely) or high - low + 1)]
        recorded = self.choices.get(name)
        return max(low, min(high, recorded if isinstance(recorded, int) else 0))

    def child(self, name: str, sort: str = "part") -> "Node":
        if name not in self.children and not self.growth.is_over:
            self.children[name] = self._sprout(sort)
        return self.children.get(name) or Node(self.growth, sort)

    def items(self, name: str, sort: str, wanted: Iterator[object]) -> Iterator["Node"]:
        """A list of nodes, which grows by one for each item that `wanted` yields."""
        if self.growth.is_over:
            yield from self.lists.get(name, [])
            return
        grown = self.lists[name] = []
        for _ in wanted:
            grown.append(self._sprout(sort))
            yield grown[-1]

    def offspring(self) -> list["Node"]:
        return [*self.children.values(), *(item for items in self.lists.values() for item in items)]

    def _sprout(self, sort: str) -> "Node":
        self.growth.node_count += 1
        return Node(self.growth, sort, self.growth.node_count)
