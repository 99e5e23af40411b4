"""Which queries attend together. Neighbours in the prefix tree form a group, which reads their shared prefix once.

A CPU takes groups one at a time, each of the size that wastes least. A GPU pays for every call, so there the groups
are tiles of one size, and many of them make one call.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from tocad.models.local.scheduler import Run

Layout = Literal["groups", "tiles", "few shapes"]
"""The last is tiles, with every size rounded up: MPS compiles a graph for each shape, and keeps it."""

_READ_COST = 8  # reading a slot costs about as much as eight queries attending to it
_GROUP_COST = 2_000  # of one more group, in query-slot pairs
_TILE = 32  # queries
_MOST_SLOTS = 131_072  # that one call gathers
_NEVER = 2**30  # the position of a slot that only pads


class _Reader(NamedTuple):
    """Queries that follow one another at the end of a path."""

    slots: Any
    shared: int
    """How many of them the reader before it has too."""
    start: int
    queries: int


class _Group(NamedTuple):
    """Arrays: three by query, and three by slot. A slot belongs to the first reader that has it."""

    rows: Any
    query_positions: Any
    reach: Any
    """For each query and reader: up to which position that reader's slots are the query's ancestors."""
    slots: Any
    positions: Any
    owners: Any


class Block:
    """Groups that are padded to one shape. Their masks are made on the device."""

    def __init__(self, groups: list[_Group], queries: int, slots: int, device: torch.device) -> None:
        def stacked(arrays: Iterable[Any], *shape: int, padding: int | None = None) -> Tensor:
            return torch.from_numpy(np.stack([_padded(one, shape, padding) for one in arrays])).to(device)

        by_field = _Group(*zip(*groups, strict=True))
        self.queries, self.slots = stacked(by_field.rows, queries), stacked(by_field.slots, slots)
        self._query_positions = stacked(by_field.query_positions, queries)
        self._reach = stacked(by_field.reach, queries, queries)
        self._positions = stacked(by_field.positions, slots, padding=_NEVER)
        self._owners = stacked(by_field.owners, slots)
        self._masks: dict[tuple[Any, ...], Tensor] = {}

    def mask(self, window: int | None, repeats: int, dtype: torch.dtype, device: torch.device) -> Tensor:
        """To add to the scores. The queries are repeated for the heads that share a key head."""
        if (key := (window, repeats, dtype, device)) not in self._masks:
            hidden = self._not_ancestors
            if window:
                hidden = hidden | (self._positions[:, None] <= self._query_positions[..., None] - window)
            mask = torch.zeros_like(hidden, dtype=dtype).masked_fill_(hidden, float("-inf"))
            self._masks[key] = mask.to(device).repeat(1, repeats, 1)[:, None]
        return self._masks[key]

    @cached_property
    def _not_ancestors(self) -> Tensor:
        owners = self._owners[:, None].expand(-1, self.queries.shape[1], -1)
        return self._positions[:, None] >= self._reach.gather(2, owners)


def layout_for(device: torch.device) -> Layout:
    return "groups" if device.type == "cpu" else "few shapes" if device.type == "mps" else "tiles"


def rounded_up(size: int) -> int:
    """To 1, 2, 3, 4, 6, 8, 12, 16, 24 and so on."""
    power = 1 << (size - 1).bit_length()
    return power * 3 // 4 if size <= power * 3 // 4 else power


def plan_blocks(runs: list[Run], device: torch.device, layout: Layout) -> list[Block]:
    readers = list(_in_tree_order(runs))
    if layout == "groups":
        groups = map(_as_group, _by_cost(readers))
        return [Block([group], len(group.rows), len(group.slots), device) for group in groups]
    blocks = []
    tiles = sorted(map(_as_group, _in_tiles(readers)), key=lambda tile: len(tile.slots))
    for _, of_a_size in groupby(tiles, lambda tile: max(1024, len(tile.slots) - 1).bit_length()):
        alike = list(of_a_size)
        slots = -(-len(alike[-1].slots) // 16) * 16  # as CUDA's kernel aligns its mask
        slots = rounded_up(max(slots, 128)) if layout == "few shapes" else slots
        for first in range(0, len(alike), at_once := max(1, _MOST_SLOTS // slots)):
            some = alike[first : first + at_once]
            spare = rounded_up(len(some)) - len(some) if layout == "few shapes" else 0
            blocks.append(Block(some + some[-1:] * spare, _TILE, slots, device))
    return blocks


def _in_tree_order(runs: list[Run]) -> Iterator[_Reader]:
    before = np.empty(0, np.int64)
    for path, start, count in sorted((run.path.tobytes(), run.start, run.count) for run in runs):
        slots = np.frombuffer(path, np.int64)
        length = min(len(before), len(slots))
        shared = np.count_nonzero(before[:length] == slots[:length])  # paths that part never meet again
        yield _Reader(before := slots, int(shared), start, count)


def _by_cost(readers: list[_Reader]) -> list[list[_Reader]]:
    """Neighbours stay together while that is cheaper than keeping them apart."""

    def cost(queries: int, slots: int) -> int:
        return (queries + _READ_COST) * slots + _GROUP_COST

    groups: list[list[_Reader]] = []
    queries = slots = 0
    for reader in readers:
        if groups:
            grown = slots + len(reader.slots) - reader.shared
            so_far, together = cost(queries, slots), cost(queries + reader.queries, grown)
            cheaper_than_alone = together <= so_far + cost(reader.queries, len(reader.slots))
            # Once the cost per query starts to rise, the group has passed its best size.
            if cheaper_than_alone and together / (queries + reader.queries) <= 1.02 * so_far / queries:
                groups[-1].append(reader)
                queries, slots = queries + reader.queries, grown
                continue
        groups.append([reader])
        queries, slots = reader.queries, len(reader.slots)
    return groups


def _in_tiles(readers: list[_Reader]) -> list[list[_Reader]]:
    tiles: list[list[_Reader]] = []
    room = 0
    for slots, shared, start, count in readers:
        while count:
            if not room:
                tiles.append([])
                room = _TILE
            taken = min(count, room)
            room, count = room - taken, count - taken
            end = len(slots) - count
            tiles[-1].append(_Reader(slots[:end], min(shared, end), start, taken))
            start += taken
    return tiles


def _as_group(readers: list[_Reader]) -> _Group:
    ends, shared, starts, counts = np.array([(len(one.slots), *one[1:]) for one in readers]).T
    shared[0], order = 0, np.arange(len(readers))
    # Two readers share the least that any two neighbours between them do.
    in_common = np.minimum.accumulate(np.where(order[:, None] > order, shared[:, None], _NEVER))
    query_positions = _ranges(ends - counts, counts)
    reach = np.minimum(np.tril(in_common).repeat(counts, 0), query_positions[:, None] + 1)
    slots = np.concatenate([one.slots[first:] for one, first in zip(readers, shared.tolist(), strict=True)])
    own = ends - shared
    return _Group(_ranges(starts, counts), query_positions, reach, slots, _ranges(shared, own), order.repeat(own))


def _padded(array: Any, shape: tuple[int, ...], padding: int | None) -> Any:
    """Without `padding`, the last row is repeated: a query then gives its result twice."""
    whole, columns = np.zeros(shape, np.int64), tuple(map(slice, array.shape[1:]))
    whole[: len(array), *columns] = array
    whole[len(array) :, *columns] = array[-1] if padding is None else padding
    return whole


def _ranges(starts: Any, lengths: Any) -> Any:
    """One after another."""
    return np.arange(lengths.sum()) + (starts - lengths.cumsum() + lengths).repeat(lengths)
