"""The step `look_up`: an entry of a table that the model knows or is shown. It holds if it leads back to the item."""

from functools import partial

from tocad.plans.steps import UNICODE
from tocad.programs.calls.replies import read_first_json_text
from tocad.programs.steps.prompts import Prompts
from tocad.signatures.codes import notes_on
from tocad.signatures.steps import FROM_CODE, TO_CODE, in_python


def look_up(prompts: Prompts, item: str, table: str, is_backwards: bool) -> str:
    def ask(sought: str, is_a_code: bool) -> str:
        entry = (FROM_CODE if is_a_code else TO_CODE).format(table=table, item=in_python(sought))
        return prompts["look_up"].ask(read_first_json_text, entry=entry, notes=notes_on(table, is_a_code))

    def leads_back(entry: str) -> bool:
        """Unicode alone has a code for each case."""
        again = ask(entry, not is_backwards)
        return entry != item and (again == item if table == UNICODE else again.lower() == item.lower())

    return prompts.options.ask(partial(ask, item, is_backwards), leads_back)
