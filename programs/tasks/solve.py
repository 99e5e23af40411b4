"""ToCAD's stages put to the tasks that are no single edit of a word's letters."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import dspy

from tocad.programs.baselines import FewShot
from tocad.programs.calls import replies
from tocad.programs.calls.answers import read_answer
from tocad.programs.calls.step import Step
from tocad.programs.checked import attempt
from tocad.programs.inputs import rule_of, spaced, task_letters
from tocad.programs.lines import Letters, all_read
from tocad.programs.tasks.places import Places
from tocad.programs.tasks.sentences import EditSentence
from tocad.programs.tasks.texts import EditText
from tocad.programs.tasks.turning import Turning
from tocad.programs.verdicts import Verdicts
from tocad.programs.walk import Walk
from tocad.signatures import lists, meanings, sentences
from tocad.signatures.demos import demos_of
from tocad.signatures.forms import COMMAS
from tocad.signatures.more_rules import COUNT_KIND
from tocad.signatures.other_tasks import TEXT_TASKS
from tocad.signatures.tasks import is_rule
from tocad.text import is_a_list, is_word

_KEEP_LETTERS = COUNT_KIND.with_settings({"kind": "letter"})


class Solve(dspy.Module):
    """A task that no division helps is asked directly, after `shots` demos."""

    def __init__(self, shots: int) -> None:
        super().__init__()
        self.direct, self.sentences, self.texts = FewShot(shots=shots), EditSentence(), EditText()
        self.find = Step(lists.FindSignature, "manipulate", demos_of("find"), lambda size: 16 + 3 * size)
        self.turning, self.places = Turning(), Places()
        self.nearer = Step(lists.NearerSignature, "answer", demos_of("nearer"), lambda size: 16 + size)
        self.fewer = Step(lists.FewerSignature, "answer", demos_of("fewer"), lambda size: 16 + size)
        self.verdicts = Verdicts()
        self.related = Step(meanings.RelatedSignature, "answer", demos_of("related"), lambda size: 32 + size)

    def forward(self, editor: Any, task: str, **inputs: str) -> dspy.Prediction:
        walk = Walk(editor)
        ways: dict[str, Callable[..., str | None]] = {
            "spell": self._spell,
            "spell_inverse": self._join,
            "reverse": self._reverse,
            "reverse_each": self._reverse_each,
            "reverse_words": self._reverse_words,
            "nth_letter": self._nth_letters,
            "first_place": partial(self._place_of, which="1"),
            "last_place": partial(self._place_of, which="last"),
            "distinct": self._count_distinct,
            "contains_char": self._contains_letter,
            "contains_word": self._contains_word,
            "orth": self._nearer,
            "sem": self._related,
        }
        if is_rule(task):
            rule = rule_of(task).with_settings(inputs)
            letters = task_letters(rule, inputs.get("target", ""), inputs.get("new"))
            if "word" in inputs:
                return walk.edit_word(word=inputs["word"], task=rule, **letters)
            return walk.prediction(self.texts.by_rule(walk, rule, inputs["sentence"], **letters))
        if task == "mixed_char":
            return walk.prediction(self._three_edits(walk, **inputs))
        if getattr(editor, "has_words_for_other_tasks", True):
            if task in ways:
                return walk.prediction(ways[task](walk, **inputs))
            if task in sentences.RULES:
                return self.sentences(walk, task=task, **inputs)
            if task in TEXT_TASKS.values():
                return walk.prediction(self.texts(walk, task=task, **inputs))
        return walk.prediction(self.direct(task=task, **inputs).answer)

    def _spell(self, walk: Walk, word: str) -> str | None:
        letters = walk.atomize(word)
        return None if letters is None else spaced(letters)

    def _join(self, walk: Walk, spelling: str) -> str | None:
        """Even letters that stand apart are listed by the model, not by Python."""
        split = partial(self.sentences.split.ask, replies.read_line, sentence=spelling)
        listed = walk.ask("atomize", split, lambda text: text == spelling)
        return walk.reconstruct(None if listed is None else listed.split())

    def _reverse(self, walk: Walk, word: str) -> str | None:
        return walk.reconstruct(self.turning.backwards(walk, walk.atomize(word)))

    def _reverse_each(self, walk: Walk, sentence: str) -> str | None:
        return self.texts.rewritten(walk, sentence, cache(partial(self._reverse, walk)))

    def _reverse_words(self, walk: Walk, sentence: str) -> str | None:
        form = COMMAS if is_a_list(sentence) else None
        words = self.turning.backwards(walk, self.texts.words_of(walk, sentence, form))
        return None if words is None else self.texts.line_of(walk, words, form)

    def _nth_letters(self, walk: Walk, sentence: str, place: str) -> str | None:
        """Marks and digits are no letters: the last letter of `ice,` is `e`."""

        @cache
        def picked(word: str) -> Letters | None:
            return self.places.at(walk, self._letters_alone(walk, word), place)

        words = self.texts.words_of(walk, sentence)
        letters = all_read(picked(word) for word in words) if words else None
        return None if letters is None else walk.reconstruct([letter for its in letters for letter in its])

    def _place_of(self, walk: Walk, word: str, target: str, start: str, which: str) -> str | None:
        """Empty for a letter that the word lacks."""
        places = self.places.at(walk, self.places.of(walk, target, walk.atomize(word), start), which)
        return None if places is None else next(iter(places), "")

    def _count_distinct(self, walk: Walk, word: str) -> str | None:
        return walk.reconstruct(self.places.distinct(walk, self._letters_alone(walk, word)), "count")

    def _letters_alone(self, walk: Walk, word: str) -> Letters | None:
        items = walk.atomize(word)
        return items if word.isalpha() else walk.manipulate(items, task=_KEEP_LETTERS, target="", new="")

    def _contains_letter(self, walk: Walk, word: str, target: str) -> str | None:
        return self._find(walk, "contains_char", target, walk.atomize(word), self.verdicts)

    def _contains_word(self, walk: Walk, sentence: str, item: str) -> str | None:
        words = self.sentences.words_of(walk, sentence)
        return self._find(walk, "contains_word", item, words, self.sentences.verdicts)

    def _find(self, walk: Walk, task: str, sought: str, items: Letters | None, verdicts: Verdicts) -> str | None:
        """The answer holds if the verdicts on the pairs say so too."""
        if items is None:
            return None

        def answer(among: Letters) -> str:
            question = {"task": task, "sought": lists.SOUGHT.format(sought), "items": spaced(among)}
            return self.find.ask(partial(replies.read_last_step, kind="verdict"), **question)

        def holds(verdict: str) -> bool:
            found = verdicts.found(sought, items)
            return found is not None and verdict == ("Yes" if found else "No")

        return walk.ask(
            "manipulate", partial(answer, items), holds, lambda: answer(verdicts.found(sought, items) or items)
        )

    def _nearer(self, walk: Walk, word: str, first: str, second: str) -> str | None:
        """Shown the word, a model may choose by meaning. So it must choose alike from the unshared letters alone."""
        letters = {one: walk.atomize(one) or [one] for one in (word, first, second)}
        read = partial(read_answer, source=f"{first} {second}", kind="choice")

        def by_spellings() -> str:
            spelt = (spaced(letters[one]) for one in (word, first, second))
            return self.nearer.ask(read, spellings=lists.SPELLINGS.format(*spelt, first=first, second=second))

        def by_unshared_letters() -> str:
            odd = {one: spaced(self._unshared(letters[word], letters[one])) for one in (first, second)}
            return self.fewer.ask(read, options="\n".join(f"{one}: {items}" for one, items in odd.items()))

        if not walk.checks_steps:
            return walk.unchecked("answer", by_spellings)
        chosen = attempt("unshared", by_unshared_letters).keep().value
        compared = attempt("spellings", by_spellings).keep().value
        walk.note("answer", chosen == compared)
        return chosen or compared

    def _unshared(self, some: Letters, others: Letters) -> Letters:
        """The items of each list that the model does not find in the other."""
        found = {item: self.verdicts.found(item, others) or [] for item in some}
        shared = [item for items in found.values() for item in items]
        return [item for item in some if not found[item]] + [item for item in others if item not in shared]

    def _related(self, _walk: Walk, word: str, first: str, second: str) -> str | None:
        """No stage can help. If the reply names neither option, the baseline's question is asked."""
        read = partial(read_answer, source=f"{first} {second}", kind="choice")
        chosen = attempt("meanings", partial(self.related.ask, read, words=meanings.WORDS.format(word, first, second)))
        if chosen.value in (first, second):
            return chosen.keep().value
        answer: str | None = self.direct(task="sem", word=word, first=first, second=second).answer
        return answer

    def _three_edits(self, walk: Walk, word: str, **given: str) -> str | None:
        edits = {
            "deletion": {"target": given["deleted"]},
            "insertion": {"target": given["anchor"], "new": given["inserted"]},
            "substitution": {"target": given["replaced"], "new": given["replacement"]},
        }
        for task, letters in edits.items():
            if not is_word(word):
                return word if word == "" else None
            result = walk.edit_word(word=word, task=task, **letters)
            walk.note(task, result.get("verified"))
            word = result.answer
        return word
