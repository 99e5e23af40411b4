"""A scripted model that plays every part of every program, truthfully or with one planted fault."""

import ast
import json
import re
import threading
from functools import partial

import regex

from tests.support.rows import edited_letters, make_row
from tocad.data.exact import ExactSteps
from tocad.data.letters import letters_of
from tocad.models.backend import Reply
from tocad.models.load import build_lm
from tocad.models.settings import ModelSettings
from tocad.programs.lines import groups_of
from tocad.programs.registry import PROGRAMS
from tocad.signatures import baselines, paper, requests, stages, steps
from tocad.signatures.demos import demos_of
from tocad.signatures.more_rules import CASES, KINDS, TABLE
from tocad.signatures.probes import ContainsSignature
from tocad.signatures.tasks import KNOWN_TASKS, is_rule
from tocad.text import visible

WITHOUT_PYTHON = [name for name in PROGRAMS if name != "pot"]
SKILLS = {
    **{steps.SameSignature: "same", steps.WorkOutSignature: "work_out", steps.BecomesSignature: "becomes"},
    **{steps.SpellBackSignature: "spell_back", steps.JoinSignature: "join", steps.GlueSignature: "glue"},
    **{steps.CountSignature: "count", steps.TurnSignature: "turn", steps.NumberSignature: "number"},
    **{steps.PiecesSignature: "pieces", steps.RelatedSignature: "related", ContainsSignature: "contains"},
    steps.CopySignature: "copy",
    **{steps.CutSignature: "cut", steps.OneLineSignature: "one_line", steps.EvaluateSignature: "evaluate"},
    **{stages.AtomizeSignature: "spell", stages.ManipulateSignature: "edit"},
    **{stages.ReconstructSignature: "steps", stages.TallySignature: "tally"},
    **{paper.PaperAtomizeSignature: "list_letters", paper.PaperManipulateSignature: "list_edits"},
    **{paper.PaperReconstructSignature: "list_join", paper.PaperTallySignature: "list_tally"},
    **{requests.PlanSignature: "plan", requests.CopyTextSignature: "copy_text", steps.KindSignature: "kind"},
    **{requests.WantedSignature: "wanted", steps.LookUpSignature: "look_up"},
    **{baselines.CoTSignature: "reason", baselines.DirectSignature: "solve"},
}
"""The method that answers each prompt. So a prompt can be reworded with no change here."""
_BY_INSTRUCTIONS = {signature.instructions: skill for signature, skill in SKILLS.items()} | {
    baselines.GENERAL_COT: "directly",
    baselines.GENERAL_DIRECT: "directly",
    # Those of the programs in tests/stored, and of users' own predictors.
    "Join the letters one at a time": "steps",
    "Join the letters into": "join",
    "Spell the word": "spell",
    "Spell the text": "spell_back",
    "Apply the rule": "edit",
    "Do what is asked": "solve",
}
_BY_FORM = {
    "cut": {"syllables": "syllables", "words": "list_words", "commas": "list_words_with_commas", "tokens": "split"},
    "one_line": {"commas": "one_line_with_commas", "tokens": "join_words"},
    "evaluate": {
        "": "equal",
        "words": "equal",
        "kinds": "test_kind",
        "sums": "compute",
        "texts": "concatenate",
        "printed": "printed",
    },
}


def question_of(demo):
    return next(text for name, text in demo.items() if name not in ("form", "brief"))


_FORM_OF_DEMO = {
    (prompt, question_of(demo)): demo.get("form", "").partition(",")[0]
    for prompt in _BY_FORM
    for demo in demos_of(prompt)
}
VALUES = {"kind": "|".join(KINDS), "case": "|".join(CASES), "table": TABLE}
_PARSING = threading.Lock()


def literal_eval(text):
    with _PARSING:  # in Python 3.11, two threads that parse at once can fail
        return ast.literal_eval(text)


def in_python(expression):
    """For the sums and comparisons that our own prompts write."""
    with _PARSING:
        return eval(expression, {"__builtins__": {}})


def route_of(turns):
    """A question's form shows only in its demos."""
    skill = next((skill for words, skill in _BY_INSTRUCTIONS.items() if words in turns[0]["content"]), "propose")
    return (
        _BY_FORM[skill].get(_FORM_OF_DEMO.get((skill, turns[1]["content"]), ""), skill) if skill in _BY_FORM else skill
    )


def items_of(text):
    return [] if text == '""' else text.split()


def match_task(kind, text):
    text = re.sub(r"^The vowels are .*(are consonants)\. ", "", text).partition(" The vowels are ")[0]
    # "Delete every vowel" fits the rule for a target too.
    for task in sorted(filter(is_rule, list(KNOWN_TASKS)), key=lambda task: "kind" not in KNOWN_TASKS[task].inputs):
        wording = KNOWN_TASKS[task]
        pattern = re.escape(wording.rule) + ": (?P<letters>.*)" if kind == "rule" else re.escape(wording.question)
        for name in wording.inputs:
            pattern = pattern.replace(rf"\{{{name}\}}", "(?P<{}>{})".format(name, VALUES.get(name, r"\S+")))
        if match := regex.fullmatch(pattern, text):
            return {"task": task, "target": "", "new": "", **match.groupdict()}
    raise AssertionError(f"no task's {kind} matches {text!r}")


class Truthful:
    """Subclasses override `letters`, `edits` or `joined` to be wrong alike on every route."""

    def __call__(self, turns):
        if "\n\nQuestion: " in turns[0]["content"]:  # CUTE's one turn, and maybe a prefill
            asked = turns[0]["content"].rpartition("\n\nQuestion: ")[2]
            answer = self([{"content": "Do what is asked"}, {"content": asked}])
            return answer[1:-1] if turns[-1]["role"] == "assistant" else f"Answer: {answer}"
        route, question = route_of(turns), turns[-1]["content"].rpartition("\n\n")[2]
        if route in ("spell", "spell_back", "cut"):
            question = question.rpartition(" ")[2]  # it may be shown in two cases, or in Python
            question = json.loads(question[5:-1]) if question.startswith('list("') else question
        if route in ("solve", "reason"):
            question = re.sub(r'^The word is "\S+"\. ', "", question)
        return getattr(self, route, self.propose)(question)

    def letters(self, word):
        return letters_of(word)

    def edits(self, letter, task, target, new, **settings):
        return edited_letters(letter, task, target, new, **settings)

    def joined(self, items):
        return "".join(items)

    def counted(self, items):
        return len(items)

    def spell(self, word):
        return " ".join(self.letters(word))

    def spell_back(self, text):
        return " ".join(self.letters("".join(items_of(text)))) or '""'

    def edit(self, question):
        asked = match_task("rule", question)
        letters = items_of(asked.pop("letters"))
        return "\n".join(f"{x} -> " + (" ".join(map(visible, self.edits(x, **asked))) or '""') for x in letters)

    def steps(self, text):
        items = items_of(text)
        return "\n".join(f'{x}: "{self.joined(items[: n + 1])}"' for n, x in enumerate(items)) or '""'

    def work_out(self, question):
        return self.edit(question)

    def compute(self, problem):
        if ends := re.fullmatch(r"Count from (-?\d+) to (-?\d+)", problem):
            return " ".join(map(str, range(int(ends[1]), int(ends[2]) + 1)))
        return str(ord(json.loads(problem[4:-1])) if problem.startswith("ord(") else in_python(problem))

    def concatenate(self, expression):
        pieces = list(map(json.loads, re.findall(r'"(?:[^"\\]|\\.)*"', expression)))
        gap = pieces.pop(0) if expression.endswith("])") else ""
        return json.dumps(gap.join(pieces), ensure_ascii=False)

    def printed(self, statement):
        return json.loads(self.concatenate(statement.removeprefix("print(").removesuffix(")")))

    def join(self, text):
        """It leaves out the working that the demos show for letters in pairs."""
        if text.startswith('"".join(["'):
            return self.glue(text)
        return self.joined(items_of(text if text.isascii() else text.replace("|", " "))) or '""'

    def glue(self, text):
        if text.startswith('["') and text.endswith('"]'):
            parts, quoted = json.loads(text), partial(json.dumps, ensure_ascii=False)
            return "\n".join(f"+ {quoted(x)} = {quoted(self.joined(parts[: n + 1]))}" for n, x in enumerate(parts))
        is_a_list = text.startswith('"".join(["')
        return self.joined(literal_eval(text.removeprefix('"".join')) if is_a_list else text.split())

    def cut(self, text):
        items = letters_of(text)
        kinds = "".join("0" if x.isdigit() else "." if not x[0].isalpha() else "aA"[x != x.lower()] for x in items)
        return "\n".join("".join(items[slice(*run.span())]) for run in re.finditer(r"A+(?!a)|A?a+|0+|.", kinds))

    def kind(self, quoted):
        return ExactSteps().kind(quoted[1:-1])

    def test_kind(self, expression):
        quoted, _, test = expression.rpartition(".")
        return str(getattr(json.loads(quoted)[0], test.removesuffix("()"))())

    def syllables(self, word):
        """Pairs of its letters, so that a misspelling comes through here too."""
        return "\n".join(map("".join, groups_of(self.letters(word), 2)))

    def is_the_same(self, sought, item):
        return sought == item

    def same(self, pair):
        return "same" if self.is_the_same(*pair[1:-1].split('" and "')) else "different"

    def equal(self, expression):
        return str(self.is_the_same(*reversed(expression[1:-1].split('" == "'))))

    def becomes(self, question):
        if counted := re.fullmatch(r'(Keep .*) in "(\S+)"\.', question):
            asked = match_task("rule", f"{counted[1]}: {counted[2]}")
            letter = asked.pop("letters")
        else:
            asked = match_task("question", question)
            letter = asked.pop("word")
        return f"{letter} becomes " + (" ".join(map(visible, self.edits(letter, **asked))) or '""')

    def tally(self, text):
        items = items_of(text)
        return "\n".join(f"{x}: {self.counted(items[: n + 1])}" for n, x in enumerate(items)) or "0"

    def count(self, text):
        return str(self.counted(items_of(text)))

    def list_letters(self, word):
        return f"<ans>{self.letters(word)}</ans>"

    def list_edits(self, question):
        asked = match_task("rule", question)
        letters = literal_eval(asked.pop("letters"))
        return f"<ans>{[''.join(self.edits(x, **asked)) for x in letters]}</ans>"

    def list_join(self, items):
        return f"One at a time.\n<ans>{self.joined(literal_eval(items))}</ans>"

    def list_tally(self, items):
        return f"<ans>{self.counted(letters_of(''.join(literal_eval(items))))}</ans>"

    def solve(self, question):
        asked = match_task("question", question)
        items = [item for x in self.letters(asked.pop("word")) for item in self.edits(x, **asked)]
        finish = self.counted if KNOWN_TASKS[asked["task"]].counts else self.joined
        return f'"{finish(items)}"'

    def reason(self, question):
        return f"Letter by letter.\nAnswer: {self.solve(question)}"

    def contains(self, question):
        word, letter = re.findall(r'"(.+?)"', question)
        return "Yes" if letter in word else "No"

    def propose(self, _question):
        return "Do what is asked, with care."


class DropsTheLastLetter(Truthful):
    def steps(self, text):
        return super().steps(text[:-2])


class ScriptedBackend:
    concurrency, thinking_room, adaptations = 4, 0, frozenset()

    def __init__(self, script):
        self.script, self.identity, self.seen, self.replies = script, {"revision": "scripted"}, [], []
        self._lock = threading.Lock()

    def load(self):
        pass

    def unload(self):
        pass

    def complete(self, request):
        text = self.script(request.turns)
        with self._lock:
            self.seen.append(request.turns)
            self.replies.append(text)
        return Reply(text, "stop", 10, 2)


def scripted_lm(script=None, name="openai/scripted"):
    """Under a server's name, every request reaches the script."""
    return build_lm(ModelSettings(name), ScriptedBackend(script or Truthful()))


def inputs_for(task, word="hello", target="l", new="e"):
    row = make_row(word, task, target, new if "new" in KNOWN_TASKS[task].inputs else "")
    return {name: row[name] for name in ("word", "task", "target", "new")}, row["answer"]
