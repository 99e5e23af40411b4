"""Which cache slot holds which token. Sequences that start alike share their slots. No tensors.

A node is just its slot's number: a hundred thousand objects would keep Python's garbage collector busy.
"""

from array import array
from collections import OrderedDict
from typing import TypeAlias

Path: TypeAlias = "array[int]"
"""The slots of a sequence's tokens. Its holder keeps them all from eviction, until it releases the path."""
_ROOT = -1


def new_path() -> Path:
    return array("q")


class PrefixTree:
    """A node stays cached after its last user has left, until its slot is needed."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._children: dict[int, int] = {}  # by `_edge`
        self._parents, self._tokens = [_ROOT] * capacity, [0] * capacity
        self._users = [0] * capacity  # the paths that end here, and the children that have users
        self._free = list(reversed(range(capacity)))
        self._idle: OrderedDict[int, None] = OrderedDict()  # oldest first, and always a child before its parent

    @property
    def available(self) -> int:
        return len(self._free) + len(self._idle)

    def child(self, path: Path, token: int) -> int | None:
        return self._children.get(_edge(_end_of(path), token))

    def follow(self, path: Path, tokens: list[int]) -> None:
        """Extend `path` along `tokens`, as far as they are cached."""
        start = node = _end_of(path)
        for token in tokens[len(path) :]:
            if (child := self._children.get(node << 32 | token)) is None:  # `_edge`, without the cost of a call
                break
            path.append(node := child)
        if node != start:
            self._hold(node)
            self._let_go(start)

    def grow(self, path: Path, token: int) -> None:
        """Add a node to the end of `path`, cached or new. The caller has checked `available`."""
        parent = _end_of(path)
        if (node := self._children.get(edge := _edge(parent, token))) is None:
            node = self._children[edge] = self._free.pop() if self._free else self._evict()
            self._parents[node], self._tokens[node] = parent, token
        self._hold(node)
        self._let_go(parent)
        path.append(node)

    def branch(self, path: Path, length: int | None = None) -> Path:
        """A copy of it or of its start, which is to be released too."""
        self._hold(_end_of(copy := path[:length]))
        return copy

    def release(self, path: Path) -> None:
        self._let_go(_end_of(path))

    def _hold(self, node: int) -> None:
        while node != _ROOT:
            self._users[node] += 1
            if self._users[node] > 1:
                return
            self._idle.pop(node, None)
            node = self._parents[node]

    def _let_go(self, node: int) -> None:
        while node != _ROOT:
            self._users[node] -= 1
            if self._users[node]:
                return
            self._idle[node] = None
            node = self._parents[node]

    def _evict(self) -> int:
        node, _ = self._idle.popitem(last=False)
        del self._children[_edge(self._parents[node], self._tokens[node])]
        return node


def _end_of(path: Path) -> int:
    return path[-1] if path else _ROOT


def _edge(parent: int, token: int) -> int:
    return parent << 32 | token
