"""Continuous batching: which tokens each step computes, and in which cache slots. No tensors."""

from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from tocad.models.local.prefix_tree import Node, PrefixTree

_ROOM_TO_WRITE = 24  # slots kept free per running job when another is admitted


class Text(Protocol):
    @property
    def tokens(self) -> list[int]:
        """The prompt, and the reply so far."""

    @property
    def rank(self) -> int:
        """Of the jobs that wait, those of the lowest rank start first."""


J = TypeVar("J", bound=Text)


@dataclass
class Run:
    """The last `count` nodes of `path` are computed in this step, from packed index `start`."""

    path: list[Node]
    start: int
    count: int


@dataclass
class Plan(Generic[J]):
    nodes: dict[Node, int] = field(default_factory=dict)
    """The tokens to compute, with their packed indices."""
    runs: list[Run] = field(default_factory=list)
    ready: dict[J, list[int]] = field(default_factory=dict)
    """The jobs that get their next token. Each has the packed index of its last token, then those of its draft."""


class Scheduler(Generic[J]):
    def __init__(self, capacity: int) -> None:
        self._tree = PrefixTree(capacity)
        self._paths: dict[J, list[Node]] = {}
        self._drafted: list[Node] = []

    def plan(self, jobs: list[J], budget: int) -> Plan[J]:
        """Running jobs first, until `budget` tokens are planned. Jobs that are no longer listed give up their slots."""
        self._tree.release(self._drafted)  # those that were right stay cached, where their jobs find them
        self._drafted = []
        listed = set(jobs)
        for gone in [job for job in self._paths if job not in listed]:
            self._tree.release(self._paths.pop(gone))
        plan: Plan[J] = Plan()
        nodes = plan.nodes
        waiting = sorted((job for job in jobs if job not in self._paths), key=lambda job: job.rank)
        for job in [*self._paths, *waiting]:
            tokens = job.tokens
            if len(nodes) >= budget or (job not in self._paths and not self._admit(job, tokens)):
                break
            path, start = self._paths[job], len(nodes)
            self._tree.follow(path, tokens)
            if len(path) == len(tokens):
                nodes.setdefault(path[-1], start)  # cached, but its scores are not
            while len(path) < len(tokens) and len(nodes) < budget and self._make_room(job):
                node = self._tree.grow(path, tokens[len(path)])
                nodes[node] = len(nodes)
            if len(nodes) > start:
                plan.runs.append(Run(path, start, len(nodes) - start))
            if len(path) == len(tokens):
                plan.ready[job] = [nodes[path[-1]]]
        return plan

    def add_draft(self, plan: Plan[J], job: J, draft: list[int]) -> None:
        """Also compute a ready job's guessed tokens, as far as there are free slots."""
        path, start = list(self._paths[job]), len(plan.nodes)
        for token in draft:
            if path[-1].children.get(token) in plan.nodes or not self._tree.available:
                break
            self._drafted.append(node := self._tree.grow(path, token))
            plan.ready[job].append(len(plan.nodes))
            plan.nodes[node] = len(plan.nodes)
        if len(plan.nodes) > start:
            plan.runs.append(Run(path, start, len(plan.nodes) - start))

    def adopt(self, tokens: list[int]) -> list[Node]:
        """Add a prefix whose keys and values are at hand. Returns the new nodes, whose slots the caller must fill."""
        path: list[Node] = []
        self._tree.follow(path, tokens)
        known = len(path)
        while len(path) < len(tokens) and self._tree.available:
            self._tree.grow(path, tokens[len(path)])
        self._tree.release(path)
        return path[known:]

    def slots_of(self, job: J) -> list[int]:
        return [node.slot for node in self._paths[job]]

    def _admit(self, job: J, tokens: list[int]) -> bool:
        path: list[Node] = []
        self._tree.follow(path, tokens)
        if len(tokens) - len(path) + _ROOM_TO_WRITE * len(self._paths) > self._tree.available:
            self._tree.release(path)
            return False
        self._paths[job] = path
        return True

    def _make_room(self, job: J) -> bool:
        """When the cache is full, younger jobs give up their slots and are admitted again later."""
        while not self._tree.available:
            youngest = next(reversed(self._paths))
            if youngest is job:
                return False
            self._tree.release(self._paths.pop(youngest))
        return True
