"""The scheduler needs no model: a slot's "keys" are here the tokens that led up to it."""

from dataclasses import dataclass

from hypothesis import given
from hypothesis import strategies as st

from tocad.models.local.scheduler import Scheduler

texts = st.lists(st.integers(0, 2), min_size=1, max_size=12)


@dataclass(eq=False)
class Text:
    tokens: list
    to_write: int
    rank: int = 0

    def __post_init__(self):
        self.shared = tuple(self.tokens[:2])


@given(
    st.lists(st.tuples(texts, st.integers(1, 6), st.integers(0, 3)), min_size=1, max_size=8),
    texts,
    st.integers(1, 20),
    st.integers(18, 90),
    st.lists(st.integers(0, 2), max_size=4),
)
def test_every_job_ends_and_reads_only_its_own_tokens(asked, adopted, budget, capacity, draft):
    jobs, scheduler, slots = [Text(list(tokens), *rest) for tokens, *rest in asked], Scheduler(capacity), {}
    for step in range(1000):
        if not (jobs := [job for job in jobs if job.to_write]):
            return
        if step % 3 == 1:
            slots |= {slot: adopted[: position + 1] for position, slot in scheduler.adopt(adopted).items()}
        plan = scheduler.plan(jobs, budget)
        assert 0 < len(plan.slots) <= budget
        for job in plan.ready:
            scheduler.add_draft(plan, job, draft)
        assert list(plan.slots.values()) == list(range(len(plan.slots)))
        for run in plan.runs:
            for place in range(run.start, run.start + run.count):
                position = plan.positions[place]
                before = slots[run.path[position - 1]] if position else []
                slots[list(plan.slots)[place]] = [*before, plan.tokens[place]]
        for job in plan.ready:
            read = [slots[slot] for slot in scheduler.slots_of(job)]
            assert read == [job.tokens[: length + 1] for length in range(len(job.tokens))]
            scored = [slots[list(plan.slots)[place]] for place in plan.ready[job]]
            assert scored == [job.tokens + draft[:length] for length in range(len(scored))]
        for job in plan.ready:
            job.tokens.append(step % 3)
            job.to_write -= 1
    raise AssertionError("some job never ended")


def test_an_early_rows_next_call_overtakes_the_calls_that_wait():
    running, waiting, early = Text([0] * 6, 1, rank=5), Text([1] * 6, 1, rank=6), Text([2] * 6, 1, rank=0)
    scheduler = Scheduler(200)
    scheduler.plan([running, waiting], budget=4)
    assert list(scheduler.plan([running, waiting, early], budget=8).ready) == [running, early]
