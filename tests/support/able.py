"""A scripted model that also plays the steps of the tasks beyond a word's letters."""

import json
import re

import tocad
from tests.support.scripted import Truthful, route_of, scripted_lm
from tocad.programs.readings import reading_of, text_and_steps

STEPS = {
    r"How many r's are in (.+)\?": "count r",
    "Encode in rot-13: (.+)": "shift 13 forward",
    "Take the e out of (.+)": "delete e",
    "Drop each e from (.+), then reverse it": "delete e\nreverse",
}


class Able(Truthful):
    def __call__(self, turns):
        route = route_of(turns)  # its own skills get the whole question, with any blank line in it
        return getattr(self, route)(turns[-1]["content"]) if route in vars(Able) else super().__call__(turns)

    def split(self, text):
        return " ".join(re.findall(r"[\w']+|\S", text))

    def join_words(self, text):
        return re.sub(r" ([,.!?])", r"\1", " ".join(text.split()))

    def related(self, _words):
        return "yellow: a colour\ngold: a colour\nfellow: a man\nAnswer: gold"

    def turned(self, items):
        return items[::-1]

    def turn(self, text):
        if text.endswith("[::-1]"):
            return json.dumps(self.turned(json.loads(text.removesuffix("[::-1]"))))
        return "\n".join(self.turned(text.splitlines()))

    def number(self, question):
        start, items = re.fullmatch(r"From (-?\d+): (.*)", question).groups()
        return "\n".join(f"{place}: {item}" for place, item in enumerate(items.split(), int(start)))

    def pieces(self, text):
        return json.dumps([one for one in re.split(r"(\s*[^\S ]\s*|  +|^ | $|(?<=\.) )", json.loads(text)) if one])

    def list_words(self, text):
        return "\n".join(text.split())

    def one_line(self, words):
        return " ".join(words.split())

    def list_words_with_commas(self, text):
        return text.replace(", ", "\n")

    def one_line_with_commas(self, words):
        return words.replace("\n", ", ")

    def plan(self, request):
        for pattern, steps in STEPS.items():
            if match := re.fullmatch(pattern, request):
                return f"text: {match[1]}\n{steps}"
        return "other"

    def copy_text(self, request):
        return Able.plan(self, request.splitlines()[0].removeprefix("Request: ")).splitlines()[0].removeprefix("text: ")

    def restate(self, step):
        return {"tally each r": "count r"}.get(step, "none")

    def fits(self, _request_and_plan):
        return "Yes"

    def directly(self, _question):
        return '"my own answer"'


def read_plan(reading, request, **options):
    return reading_of(*text_and_steps(reading, request), **options)


def scored(program, row, script):
    return tocad.evaluate(program, [row], lm=scripted_lm(script)).rows[0]


def faulty(**wrong):
    """Each named skill has its reply changed."""

    def changed(name, change):
        return lambda self, *args, **named: change(getattr(Able, name)(self, *args, **named))

    return type("Faulty", (Able,), {name: changed(name, change) for name, change in wrong.items()})()


def without_w(letters):
    return [letter for letter in letters if letter not in "wW"]
