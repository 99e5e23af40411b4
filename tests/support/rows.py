"""Rows as plain dicts, which compare easily."""

from tocad.data.load import load_split
from tocad.data.rule_truths import RULE_TRUTHS
from tocad.data.tasks import solved_row


def make_row(word, task, target, new=""):
    return solved_row(task, {"word": word, "target": target, "new": new})


def load_rows(*args, **options):
    return load_split(*args, **options).to_list()


def edited_letters(word, task, target, new, **settings):
    return RULE_TRUTHS[task].edited({"word": word, "target": target, "new": new, **settings})
