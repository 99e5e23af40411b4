"""A scripted model that also plays the steps of the tasks beyond a word's letters."""

import json
import re

import tocad
from tests.support.scripted import Truthful, route_of, scripted_lm
from tocad.data.exact import ExactSteps

PLANS = {
    r"How many r's are in (.+)\?": 'text.count("r")',
    "Encode in rot-13: (.+)": "shift(text, 13)",
    "Take the e out of (.+)": 'text.replace("e", "")',
    "Drop each e from (.+), then reverse it": 'text.replace("e", "")[::-1]',
}


class Able(Truthful):
    plans = PLANS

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

    def copy(self, text):
        return text

    def pieces(self, text):
        return json.dumps([one for one in re.split(r"(\s*[^\S ]\s*|  +|^ | $|(?<=\.) )", json.loads(text)) if one])

    def list_words(self, text):
        return "\n".join(text.split())

    def concatenate(self, expression):
        """It splits in Python just as it lists words, so that a fault in that shows on both ways."""
        if not (asked := re.fullmatch(r'(".*")\.split\("(,? )"\)', expression)):
            return super().concatenate(expression)
        listed = self.list_words if asked[2] == " " else self.list_words_with_commas
        return json.dumps(listed(json.loads(asked[1])).splitlines(), ensure_ascii=False)

    def one_line(self, words):
        return " ".join(words.split())

    def list_words_with_commas(self, text):
        return text.replace(", ", "\n")

    def one_line_with_commas(self, words):
        return words.replace("\n ", ", ")

    def plan(self, question):
        for pattern, plan in self.plans.items():
            if match := re.fullmatch(pattern, request_in(question), re.DOTALL):
                return f"text = {json.dumps(match[1], ensure_ascii=False)}\n{plan}"
        return "None"

    def wanted(self, _request):
        return "unsure"

    def copy_text(self, _request):
        return "something else"

    def look_up(self, entry):
        table, given, item = re.fullmatch(
            r"(.+?): the (code|character) (.+) (?:has the code|is the character) \?", entry
        ).groups()
        return json.dumps(ExactSteps().look_up(json.loads(item), table, given == "code"))

    def directly(self, _question):
        return '"my own answer"'


def request_in(question):
    """Without what we add for a second reading, or for a plan that was refused."""
    return re.split(r"\n\n\((?:Say first|Your first plan)", question)[0]


def planning(plans):
    """A model that has a plan for each of these patterns, whose group is the text."""
    return type("Planning", (Able,), {"plans": plans})()


def scored(program, row, script):
    return tocad.evaluate(program, [row], lm=scripted_lm(script)).rows[0]


def faulty(**wrong):
    """Each named skill has its reply changed."""

    def changed(name, change):
        return lambda self, *args, **named: change(getattr(Able, name)(self, *args, **named))

    return type("Faulty", (Able,), {name: changed(name, change) for name, change in wrong.items()})()


def without_w(letters):
    return [letter for letter in letters if letter not in "wW"]
