"""The exact step `look_up`. A model may know other tables than ours, which then have no truth."""

import sys

from tocad.errors import NoTruth
from tocad.plans.steps import UNICODE
from tocad.signatures.codes import table_named


def code_of(character: str, table: str) -> str:
    if table == UNICODE and len(character) == 1:
        return str(ord(character))
    return _entry(table_named(table), character, table)


def character_of(code: str, table: str) -> str:
    if table == UNICODE and code.isdecimal() and int(code) <= sys.maxunicode:
        return chr(int(code)).encode(errors="replace").decode()
    return _entry({its.lower(): character for character, its in table_named(table).items()}, code, table)


def _entry(entries: dict[str, str], item: str, table: str) -> str:
    if item.lower() not in entries:
        raise NoTruth(f"Python knows no entry for {item!r:.40} in the table {table!r:.40}")
    return entries[item.lower()]
