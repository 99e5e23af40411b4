"""Writes the demos for words in other scripts than Latin: python -m scripts.write_script_demos

They are edits of train words, in each form in which `casing.py` would show such a word. A script that has demos in
`words.toml` keeps those.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import cycle, pairwise
from pathlib import Path
from random import Random

from tocad.data.letters import letters_of
from tocad.data.tasks import PAPER_TASKS, Row, draw_row
from tocad.data.words import alphabet_of, split_words
from tocad.programs.casing import casing_of
from tocad.programs.lines import halves_of
from tocad.signatures.demos import Demo, written_demos
from tocad.signatures.forms import ALTERNATING, IN_PYTHON, LINES, PAIRS, in_script
from tocad.signatures.steps import in_a_list, in_python
from tocad.text import SCRIPTS, script_of

FILE = Path(__file__).parent.parent / "signatures" / "demos" / "scripts.toml"
_HEADING = """\
# Written by scripts/write_script_demos.py: change that, not this.
# The words are from wordfreq (Robyn Speer; CC BY-SA 4.0), except the Amharic ones, which are model-written.
"""
_AMHARIC = ["ኢትዮጵያ", "ተማሪ", "መጽሐፍ", "ትምህርት", "ጓደኛ", "ቤተሰብ", "ገበያ", "መንገድ", "ሆስፒታል", "አውሮፕላን"]
_WORDS, _PAIRS, _ROWS = 6, 4, 4  # for each script


def train_words(script: str) -> list[str]:
    """Of its whole language, which may have other scripts too."""
    return _AMHARIC if SCRIPTS[script] == "am" else split_words(SCRIPTS[script], 0)["train"]


def words_in(script: str) -> list[str]:
    return [word for word in train_words(script) if script_of(word) == script]


def pairs_in(script: str) -> list[list[str]]:
    """The commonest first. Such a pair of letters is one token, which a model leaves whole unless it is shown how."""
    pairs = Counter(pair for word in words_in(script) for pair in pairwise(letters_of(word)))
    return [list(pair) for pair, _ in pairs.most_common() if script_of("".join(pair)) == script]


def drawn_row(word: str, task: str, script: str) -> Row:
    return draw_row(word, task, 0, alphabet_of(SCRIPTS[script], train_words(script)))


def rows_in(script: str) -> Iterator[str]:
    """A word, a target and a new letter, from which stage 2's rules make their examples."""
    for word in Random(1).sample(words_in(script), _ROWS):
        yield "{word} {target} {new}".format_map(drawn_row(word, "substitution", script))


def edits_in(script: str) -> Iterator[tuple[list[str], list[str]]]:
    """The letters of a word, and those of an edit of it. A pair of letters stands for both."""
    pairs = pairs_in(script)[:_PAIRS]
    for word, task in zip(Random(2).sample(words_in(script), _WORDS), cycle(PAPER_TASKS)):
        edited = drawn_row(word, task, script)["answer"]
        yield letters_of(word), letters_of(edited if script_of(edited) == script else word)
        if pairs:
            pair = pairs.pop()
            yield pair, pair


def spelt(letters: list[str], form: str | None) -> str:
    return in_python(letters) if form == IN_PYTHON else ("\n" if form == LINES else " ").join(letters)


def demos_for(letters: list[str], edited: list[str]) -> Iterator[tuple[str, str | None, Demo]]:
    """Each with its prompt and its form."""
    for view in casing_of(letters).to_spell("".join(letters)):
        yield "atomize_in_other_forms", view.form, {"word": view.text, "letters": spelt(letters, view.form)}
    casing, joined = casing_of(edited), "".join(edited)
    for view in casing.to_join(edited):
        bare = view.text.replace(" ", "").replace("|", "")
        whole = joined if casing.is_caseless else bare.replace("\n", "")
        yield "join", view.form, {"letters": view.text, "joined": f"{bare}\n\n{whole}" if view.form == PAIRS else whole}
        if view.form == ALTERNATING:
            joined = whole
    for view in {view.form: view for view in casing.to_spell_back(joined)}.values():
        yield "spell_back", view.form, {"text": view.text, "letters": spelt(edited, view.form)}
    if casing.is_caseless and edited[1:]:
        yield "glue", IN_PYTHON, {"letters": in_a_list(list(map("".join, halves_of(edited)))), "joined": joined}


def text_of_file() -> str:
    lines: dict[str, list[str]] = {}
    written = {demo.get("form") for demo in written_demos()["join"]}
    for script in (one for one in SCRIPTS if in_script(PAIRS, one) not in written):
        demos = [demo for edit in edits_in(script) for demo in demos_for(*edit)]
        demos += [("edits", None, {"edits": ", ".join(rows_in(script))})]
        for prompt, form, demo in sorted(demos, key=lambda one: one[1] or ""):
            values = {"form": in_script(form, script)} | demo
            line = ", ".join(f"{name} = {in_python(value)}" for name, value in values.items())
            lines.setdefault(prompt, []).append(f"  {{ {line} }},\n")
    return _HEADING + "".join(f"\n{prompt} = [\n{''.join(its)}]\n" for prompt, its in lines.items())


if __name__ == "__main__":
    FILE.write_text(text_of_file(), "utf-8")
