"""Which cache slot holds which token. Sequences that start alike share their slots. No tensors."""

from dataclasses import dataclass, field


@dataclass(eq=False, slots=True)
class Node:
    token: int
    slot: int
    position: int
    parent: "Node | None"
    children: dict[int, "Node"] = field(default_factory=dict)
    users: int = 0


class PrefixTree:
    """A node stays cached after its last user has left, until its slot is needed."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._root = Node(token=-1, slot=-1, position=-1, parent=None)
        self._free = list(reversed(range(capacity)))
        self._idle: dict[Node, None] = {}  # oldest first, and always a child before its parent

    @property
    def available(self) -> int:
        return len(self._free) + len(self._idle)

    def follow(self, path: list[Node], tokens: list[int]) -> None:
        """Extend `path` along `tokens`, as far as they are cached."""
        node = path[-1] if path else self._root
        for token in tokens[len(path) :]:
            if (child := node.children.get(token)) is None:
                return
            node = child
            node.users += 1
            self._idle.pop(node, None)
            path.append(node)

    def grow(self, path: list[Node], token: int) -> Node:
        """Add a node to the end of `path`, cached or new. The caller has checked `available`."""
        parent = path[-1] if path else self._root
        if token not in parent.children:
            slot = self._free.pop() if self._free else self._evict()
            parent.children[token] = Node(token, slot, len(path), parent)
        node = parent.children[token]
        node.users += 1
        self._idle.pop(node, None)
        path.append(node)
        return node

    def release(self, path: list[Node]) -> None:
        for node in reversed(path):
            node.users -= 1
            if not node.users:
                self._idle[node] = None

    def _evict(self) -> int:
        node = next(iter(self._idle))
        del self._idle[node]
        if node.parent is not None:
            del node.parent.children[node.token]
        return node.slot
