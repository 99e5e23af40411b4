"""A scripted model that also plays the steps of the tasks beyond a word's letters."""

import re

from tests.support.scripted import Truthful, items_of

ROUTES = {
    "Copy the text exactly": "split",
    "Apply the rule to each word": "edit_words",
    "Copy the words exactly": "join_words",
    "Go through the items": "find",
    "put each in front": "reverse",
    "of two options": "nearer",
    "one word on each line": "list_words",
    "onto one line": "one_line",
    "put brackets": "group",
    "Leave out the brackets": "edit_groups",
    "Do not answer the request": "plan",
    "Do exactly what is asked": "directly",
}


class Able(Truthful):
    def __call__(self, turns):
        route = next((route for words, route in ROUTES.items() if words in turns[0]["content"]), None)
        return getattr(self, route)(turns[-1]["content"]) if route else super().__call__(turns)

    def split(self, text):
        return " ".join(re.findall(r"[\w']+|\S", text))

    def join_words(self, text):
        return re.sub(r" ([,.!?])", r"\1", text)

    def edit_words(self, question):
        rule, _, words = question.rpartition(": ")
        results = dict(re.findall(r"(\S+) -> (\S+)", rule))
        if quoted := re.findall(r'"(\S+)"', rule):
            results[quoted[-1]] = f"{quoted[1]} {quoted[0]}" if rule.startswith("Add") else '""'
        return "\n".join(f"{word} -> {results.get(word, word)}" for word in words.split())

    def find(self, question):
        sought, items = re.fullmatch(r'Find "(\S+)": (.*)', question).groups()
        return f"Found: {'Yes' if sought in items.split() else 'No'}"

    def reverse(self, text):
        return "x: " + " ".join(reversed(text.split()))

    def nearer(self, text):
        word, *options = [set(line.partition(": ")[2].split()) for line in text.splitlines()]
        names = re.findall(r"Option (\S+):", text)
        return max(zip(options, names, strict=True), key=lambda pair: len(pair[0] & word))[1]

    def list_words(self, text):
        return "\n".join(text.split())

    def one_line(self, words):
        return " ".join(words.split())

    def group(self, question):
        asked, _, letters = question.partition(": ")
        sought = re.escape(re.search(r"\[(.+?)\]", asked)[1])
        return re.sub(sought, r"[\g<0>]", letters, flags=re.IGNORECASE if "any case" in asked else 0)

    def edit_groups(self, question):
        rule, _, marked = question.partition(": ")
        if "drop all" in rule:
            return " ".join("x" * marked.count("[")) or '""'
        added = re.fullmatch(r"Add (.*) after each group|Write (.*) in place of each group|Delete each group", rule)
        result = re.sub(r"\[(.+?)\]", lambda group: f"{group[1]} {added[1]}" if added[1] else added[2] or "", marked)
        return " ".join(items_of(result)) or '""'

    def plan(self, request):
        return {
            "How many r's are in strawberry?": "text: strawberry\ncount r",
            "Take the e out of New York": "text: New York\ndelete e",
            "Drop each e from cheese, then reverse it": "text: cheese\ndelete e\nreverse",
        }.get(request, "other")

    def directly(self, _question):
        return '"my own answer"'
