"""The step `look_up`: an entry of a table that the model knows. It holds if it leads back to the item."""

from functools import partial

from tocad.plans.steps import UNICODE
from tocad.programs.calls.replies import read_first_json_text
from tocad.programs.steps.prompts import Prompts
from tocad.signatures.steps import FROM_CODE, TO_CODE, in_python


def look_up(prompts: Prompts, item: str, table: str, is_backwards: bool) -> str:
    def ask(question: str, sought: str) -> str:
        entry = question.format(table=table, item=in_python(sought))
        return prompts["look_up"].ask(read_first_json_text, entry=entry)

    def leads_back(entry: str) -> bool:
        """Unicode alone has a code for each case."""
        again = ask(back, entry)
        return entry != item and (again == item if table == UNICODE else again.lower() == item.lower())

    there, back = (FROM_CODE, TO_CODE) if is_backwards else (TO_CODE, FROM_CODE)
    return prompts.options.ask(partial(ask, there, item), leads_back)
