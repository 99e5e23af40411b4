"""The step `look_up`: an entry of a table that the model knows or is shown. It holds if it leads back to the item."""

from functools import partial

from tocad.plans.steps import UNICODE
from tocad.programs.calls.replies import read_count, read_first_json_text
from tocad.programs.steps.prompts import Prompts
from tocad.signatures.codes import name_of, notes_on
from tocad.signatures.forms import SUMS
from tocad.signatures.steps import FROM_CODE, TO_CODE, in_python


def look_up(prompts: Prompts, item: str, table: str, is_backwards: bool) -> str:
    form = name_of(table)

    def ask(sought: str, is_a_code: bool) -> str:
        entry = (FROM_CODE if is_a_code else TO_CODE).format(table=table, item=in_python(sought))
        return prompts["look_up"].ask(read_first_json_text, entry=entry, form=form, notes=notes_on(table, is_a_code))

    def leads_back(entry: str) -> bool:
        """Unicode alone has a code for each case."""
        again = ask(entry, not is_backwards)
        return entry != item and (again == item if table == UNICODE else again.lower() == item.lower())

    def agrees_with_python(code: str) -> bool:
        """A model that knows the code of C may yet take 67 for @, even with a table to read."""
        return prompts["evaluate"].ask(read_count, expression=f"ord({in_python(item)})", form=SUMS) == code

    def holds(entry: str) -> bool:
        return leads_back(entry) or (table == UNICODE and not is_backwards and agrees_with_python(entry))

    return prompts.options.ask(partial(ask, item, is_backwards), holds)
