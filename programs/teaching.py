"""Offering a user's tasks to the plans that the model writes for requests."""

from collections.abc import Mapping

from tocad.errors import ToCADError
from tocad.plans.parse import Plan
from tocad.programs.inputs import task_for
from tocad.programs.steps.prompts import Prompts
from tocad.signatures.steps import in_python
from tocad.signatures.task import KNOWN_TASKS, TAKEN_NAMES, Task
from tocad.signatures.tasks import BUILT_IN_TASKS

_SOME_INPUTS = {"word": "walrus", "sentence": "ripe kiwi", "text": "ripe kiwi", "target": "r", "new": "k"}


def example_of(task: str) -> dict[str, str]:
    """Its own question stands for a request."""
    its = task_for(task)
    inputs = {name: _SOME_INPUTS.get(name, "3" if place else "walrus") for place, name in enumerate(its.inputs)}
    inputs |= its.solved[0] if its.solved else {}
    return inputs | {"request": its.asked(inputs), "text": its.subject_in(inputs), "task": its}


def teach(prompts: Prompts, example: Mapping[str, str]) -> None:
    """It has a `request`, its `text`, the `task` and that task's other inputs."""
    try:
        request, text, task = example["request"], example["text"], task_for(example["task"])
        arguments = ["text", *(f"{name}={in_python(example[name])}" for name in task.inputs[1:])]
    except KeyError as absent:
        raise ToCADError(f"an example of a request needs {absent}") from None
    if not task.plan:
        raise ToCADError(f"the task {task} has no plan, so a request cannot ask for it")
    _remember(prompts, task)
    plan = f"text = {in_python(text)}\n{_in_a_plan(task)}({', '.join(arguments)})"
    examples = prompts["plan"].examples
    examples.append({"request": request, "plan": plan, "brief": any(demo.get("brief") for demo in examples)})


def callable_tasks(prompts: Prompts) -> dict[str, Plan]:
    return plans_of({name: KNOWN_TASKS[name] for name in BUILT_IN_TASKS} | prompts.options.taught)


def plans_of(tasks: Mapping[str, Task]) -> dict[str, Plan]:
    """By the names with which a plan calls them."""
    return {_in_a_plan(name): task.plan for name, task in tasks.items() if task.plan}


def _in_a_plan(name: str) -> str:
    return name.replace("-", "_")


def _remember(prompts: Prompts, task: Task) -> None:
    """After the tasks that it calls, so that a saved program can make them all again."""
    for name in task.plan.tasks if task.plan else ():
        if name not in TAKEN_NAMES:
            _remember(prompts, KNOWN_TASKS[name])
    for one in (task, KNOWN_TASKS.get(getattr(task, "undone_by", ""), task)):
        if one not in TAKEN_NAMES:
            prompts.options.taught[str(one)] = one
