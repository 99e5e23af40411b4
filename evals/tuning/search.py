"""DSPy's optimizers, sized to a budget and made to work with small models."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import dspy
from dspy.adapters.base import Prompt
from dspy.lm15 import Message
from gepa.strategies.proposal_sampling import IndependentSampling
from gepa.strategies.proposal_selection import BestImprovement

from tocad.data.letters import letters_of
from tocad.evals.analysis.diagnosis import first_failed_stage, true_edit
from tocad.evals.harness.metric import answer_in, exact_match
from tocad.evals.tuning.routes import fit_routes
from tocad.programs.calls.adapter import CompactAdapter
from tocad.programs.calls.markup import spoken_part

_DEMOS_PER_TASK = 4
_PROPOSAL_TOKENS = 160
_MOST_PROPOSALS = 4
_NO_ERROR_LIMIT = 10**9  # calls past the budget fail, and must not cost the candidates found so far


@dataclass
class Problem:
    program: Any
    train: list[dspy.Example]
    dev: list[dspy.Example]
    runs: int
    """How often the program may be run."""
    lm: Any
    teacher: Any
    seed: int

    @property
    def threads(self) -> int:
        return int(self.lm.engine.concurrency)

    @property
    def demos(self) -> int:
        """A demo that keeps its task is shown for that task alone."""
        return _DEMOS_PER_TASK * len({example.task for example in self.dev})

    @property
    def writer(self) -> Any:
        writer = self.teacher.copy(temperature=1.0, max_tokens=self.teacher.kwargs["max_tokens"] or _PROPOSAL_TOKENS)
        writer.writes_proposals = True  # optimizers' copies of it keep the mark
        return writer


class ProposalAdapter(CompactAdapter):
    """For the optimizers' own prompts: small models cannot answer in XML or JSON."""

    def __init__(self) -> None:
        super().__init__()
        # A user's predictor is tuned as it will run: under the configured adapter, or DSPy's default.
        self._for_programs = dspy.settings.adapter or dspy.XMLAdapter(use_native_function_calling=True)

    def __call__(self, lm: Any, *args: Any, **options: Any) -> Any:
        if getattr(lm, "writes_proposals", False):
            return super().__call__(lm, *args, **options)
        return self._for_programs(lm, *args, **options)

    def format(self, signature: Any, demos: list[Any], inputs: dict[str, Any]) -> Prompt:
        given = "\n\n".join(f"{name}:\n{inputs[name]}" for name in signature.input_fields if name in inputs)
        request = "Reply with the new instruction alone, in at most three sentences."
        return Prompt(system=signature.instructions, messages=(Message.user(f"{given}\n\n{request}"),))

    def _call_postprocess(self, processed_signature: Any, original_signature: Any, responses: list[Any]) -> Any:
        # A cut-off or empty proposal is only a poor candidate; it must not end the search.
        texts = (spoken_part(response.message.text or "").strip() for response in responses)
        return [dict.fromkeys(original_signature.output_fields, text) for text in texts]


class ImproveInstruction(dspy.Signature):
    """A language model followed an instruction, with the results below. Write a better instruction.
    Keep the format of the reply that it asks for."""

    instruction: str = dspy.InputField()
    results: str = dspy.InputField()
    new_instruction: str = dspy.OutputField()


def feedback(gold: Any, pred: Any, trace: Any = None, pred_name: Any = None, pred_trace: Any = None) -> Any:
    """GEPA's metric. It names the first stage that went wrong, and what that stage should have given."""
    if exact_match(gold, pred):
        return dspy.Prediction(score=1.0, feedback="Right.")
    stages = dict(pred.items())
    stage = first_failed_stage({**gold.toDict(), "stages": stages})
    given, wanted = answer_in(pred, gold), gold.answer
    if stage == "atomize":
        given, wanted = stages["letters"], letters_of(gold.word)
    elif stage == "manipulate":
        given, wanted = stages["edited"], true_edit(gold.toDict())
    where = f"The first stage to go wrong was {stage}. It" if stage else "The answer is wrong. The model"
    outcome = "gave no readable reply" if given is None else f"gave {given!r}"
    return dspy.Prediction(score=0.0, feedback=f"{where} {outcome}, and should have given {wanted!r}.")


def _run_ahead(problem: Problem, train: list[dspy.Example]) -> None:
    """Bootstrapping runs one row at a time, until enough are right. Run those rows together, so that it finds their
    replies cached. A round takes only as many as must still come out right, so no call is wasted."""
    if not problem.teacher.engine.cache.remembers:
        return
    missing = problem.demos
    while batch := train[:missing]:
        evaluator = dspy.Evaluate(devset=batch, metric=exact_match, num_threads=problem.threads, timeout=0)
        with dspy.context(lm=problem.teacher):
            missing -= sum(bool(score) for *_, score in evaluator(problem.program).results)
        train = train[len(batch) :]


def _bootstrap(problem: Problem) -> Any:
    optimizer = dspy.BootstrapFewShot(
        metric=exact_match,
        teacher_settings={"lm": problem.teacher},
        max_bootstrapped_demos=problem.demos,
        max_labeled_demos=0,  # raw rows do not have a stage's fields
        max_errors=_NO_ERROR_LIMIT,
    )
    _run_ahead(problem, train := problem.train[: problem.runs])
    return optimizer.compile(problem.program, trainset=train)


def _mipro(problem: Problem) -> Any:
    trials = max(1, problem.runs * 2 // 3 // len(problem.dev) - 1)
    candidates = min(6, trials + 1)
    optimizer = dspy.MIPROv2(
        metric=exact_match,
        prompt_model=problem.writer,
        task_model=problem.lm,
        teacher_settings={"lm": problem.teacher},
        max_bootstrapped_demos=problem.demos,
        max_labeled_demos=0,
        auto=None,
        num_candidates=candidates,
        num_threads=problem.threads,
        max_errors=_NO_ERROR_LIMIT,
        seed=problem.seed,
    )
    _run_ahead(problem, train := problem.train[: max(2, problem.runs // 4 // candidates)])
    return optimizer.compile(
        problem.program,
        trainset=train,
        valset=problem.dev,
        num_trials=trials,
        minibatch=False,
        program_aware_proposer=False,  # both put thousands of tokens into every proposal's prompt
        data_aware_proposer=False,
    )


def _gepa(problem: Problem) -> Any:
    def propose(candidate: dict[str, str], reflective_dataset: Any, components_to_update: list[str]) -> dict[str, str]:
        proposals = {}
        for name in set(components_to_update) & set(reflective_dataset):
            results = "\n\n".join("\n".join(f"{k}: {v}" for k, v in item.items()) for item in reflective_dataset[name])
            reply = dspy.Predict(ImproveInstruction)(instruction=candidate[name], results=results, lm=problem.writer)
            proposals[name] = reply.new_instruction or candidate[name]
        return proposals

    # One proposal is tried on three rows, too few to fill a batch. Where the budget allows, a round tries several.
    at_once = max(1, min(_MOST_PROPOSALS, problem.runs // (2 * len(problem.dev) + 12)))
    last_round = len(problem.dev) + 6 * (at_once - 1)  # it may overshoot by so many runs
    optimizer = dspy.GEPA(
        metric=feedback,
        max_metric_calls=max(len(problem.dev) + 1, problem.runs * 7 // 8 - last_round),
        gepa_kwargs={"sampling_strategy": IndependentSampling(at_once), "selection_strategy": BestImprovement()},
        reflection_lm=problem.writer,
        instruction_proposer=propose,
        num_threads=problem.threads,
        seed=problem.seed,
    )
    return optimizer.compile(problem.program, trainset=problem.train, valset=problem.dev)


def _routes(problem: Problem) -> Any:
    return fit_routes(problem.program, [row.toDict() for row in problem.train], problem.runs, problem.threads)


_OPTIMIZERS: dict[str, Callable[[Problem], Any]] = {
    "bootstrap": _bootstrap,
    "mipro": _mipro,
    "gepa": _gepa,
    "routes": _routes,
}


def compile_with(optimizer: str, problem: Problem) -> Any:
    with dspy.context(lm=problem.lm, adapter=ProposalAdapter(), disable_history=True, max_errors=_NO_ERROR_LIMIT):
        return _OPTIMIZERS[optimizer](problem)
