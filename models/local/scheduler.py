"""Continuous batching: which tokens each step computes, and in which cache slots. No tensors."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar
from weakref import WeakValueDictionary

from tocad.models.local.prefix_tree import Path, PrefixTree, new_path

_ROOM_TO_WRITE = 24  # slots kept free per running job when another is admitted


class Text(Protocol):
    @property
    def tokens(self) -> list[int]:
        """The prompt, and the reply so far."""

    @property
    def shared(self) -> tuple[int, ...]:
        """The start of the prompt that other jobs will have too."""

    @property
    def rank(self) -> int:
        """Of the jobs that wait, those of the lowest rank start first."""


J = TypeVar("J", bound=Text)


@dataclass
class Run:
    """The last `count` slots of `path` are computed in this step, from packed index `start`."""

    path: Path
    start: int
    count: int


@dataclass
class Plan(Generic[J]):
    slots: dict[int, int] = field(default_factory=dict)
    """Those to compute, with their packed indices."""
    tokens: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    ready: dict[J, list[int]] = field(default_factory=dict)
    """The jobs that get their next token. Each has the packed index of its last token, then those of its draft."""

    def add(self, path: Path, token: int) -> None:
        """Compute the end of `path`, unless another job has asked for it."""
        if path[-1] not in self.slots:
            self.slots[path[-1]] = len(self.slots)
            self.tokens.append(token)
            self.positions.append(len(path) - 1)


class Scheduler(Generic[J]):
    def __init__(self, capacity: int, find_prefix: Callable[[J], None] = lambda _job: None) -> None:
        """`find_prefix` may `adopt` the shared start of a job that is admitted without it."""
        self._tree, self._find_prefix = PrefixTree(capacity), find_prefix
        self._paths: dict[J, Path] = {}
        self._drafted: list[Path] = []
        self._latest_with: WeakValueDictionary[tuple[int, ...], J] = WeakValueDictionary()  # by shared start

    def plan(self, jobs: list[J], budget: int) -> Plan[J]:
        """Running jobs first, until `budget` tokens are planned. Jobs that are no longer listed give up their slots."""
        while self._drafted:  # tokens that were right stay cached, where their jobs find them
            self._tree.release(self._drafted.pop())
        listed = set(jobs)
        for gone in [job for job in self._paths if job not in listed]:
            self._tree.release(self._paths.pop(gone))
        plan: Plan[J] = Plan()
        slots = plan.slots
        waiting = sorted((job for job in jobs if job not in self._paths), key=lambda job: job.rank)
        for job in [*self._paths, *waiting]:
            tokens = job.tokens
            if len(slots) >= budget or (job not in self._paths and not self._admit(job, tokens)):
                break
            path, start = self._paths[job], len(slots)
            self._tree.follow(path, tokens)
            if len(path) == len(tokens):
                plan.add(path, tokens[-1])  # cached, but its scores are not
            while len(path) < len(tokens) and len(slots) < budget and self._make_room(job):
                self._tree.grow(path, token := tokens[len(path)])
                plan.add(path, token)
            if len(slots) > start:
                plan.runs.append(Run(path, start, len(slots) - start))
            if len(path) == len(tokens):
                plan.ready[job] = [slots[path[-1]]]
        return plan

    def add_draft(self, plan: Plan[J], job: J, draft: list[int]) -> None:
        """Also compute a ready job's guessed tokens, as far as there are free slots."""
        path, start = self._tree.branch(self._paths[job]), len(plan.slots)
        self._drafted.append(path)
        for token in draft:
            if self._tree.child(path, token) in plan.slots or not self._tree.available:
                break
            self._tree.grow(path, token)
            plan.ready[job].append(len(plan.slots))
            plan.add(path, token)
        if len(plan.slots) > start:
            plan.runs.append(Run(path, start, len(plan.slots) - start))

    def adopt(self, tokens: list[int]) -> dict[int, int]:
        """Add a prefix whose keys and values are at hand. Returns the new slots by position, for the caller to fill."""
        path = new_path()
        self._tree.follow(path, tokens)
        known = len(path)
        while len(path) < len(tokens) and self._tree.available:
            self._tree.grow(path, tokens[len(path)])
        self._tree.release(path)
        return dict(enumerate(path[known:], known))

    def slots_of(self, job: J) -> list[int]:
        return self._paths[job].tolist()

    def _admit(self, job: J, tokens: list[int]) -> bool:
        # Copying the shared start from another job's path is much quicker than looking up each token.
        others = self._paths.get(self._latest_with.get(job.shared, job), new_path())
        self._tree.follow(path := self._tree.branch(others, len(job.shared)), tokens)
        if len(tokens) - len(path) + _ROOM_TO_WRITE * len(self._paths) > self._tree.available:
            self._tree.release(path)
            return False
        self._paths[job], self._latest_with[job.shared] = path, job
        if len(path) < len(job.shared):
            self._find_prefix(job)
        return True

    def _make_room(self, job: J) -> bool:
        """When the cache is full, younger jobs give up their slots and are admitted again later."""
        while not self._tree.available:
            youngest = next(reversed(self._paths))
            if youngest is job:
                return False
            self._tree.release(self._paths.pop(youngest))
        return True
