"""The tables that a plan can name, for the exact steps. A model may know others, which then have no truth."""

import sys
from string import ascii_lowercase, digits

from tocad.errors import NoTruth
from tocad.plans.steps import UNICODE

_MORSE = ".- -... -.-. -.. . ..-. --. .... .. .--- -.- .-.. -- -. --- .--. --.- .-. ... - ..- ...- .-- -..- -.-- --.."
_MORSE_DIGITS = "----- .---- ..--- ...-- ....- ..... -.... --... ---.. ----."
_NATO = (
    "Alfa Bravo Charlie Delta Echo Foxtrot Golf Hotel India Juliett Kilo Lima Mike "
    "November Oscar Papa Quebec Romeo Sierra Tango Uniform Victor Whiskey X-ray Yankee Zulu"
)
_TABLES = {
    "morse": dict(zip(f"{ascii_lowercase}{digits} ", f"{_MORSE} {_MORSE_DIGITS} /".split(), strict=True)),
    "nato": dict(zip(ascii_lowercase, _NATO.split(), strict=True)),
}


def code_of(character: str, table: str) -> str:
    if table == UNICODE and len(character) == 1:
        return str(ord(character))
    return _entry(_table_named(table), character, table)


def character_of(code: str, table: str) -> str:
    if table == UNICODE and code.isdecimal() and int(code) <= sys.maxunicode:
        return chr(int(code)).encode(errors="replace").decode()
    return _entry({its.lower(): character for character, its in _table_named(table).items()}, code, table)


def _table_named(name: str) -> dict[str, str]:
    return next((table for known, table in _TABLES.items() if known in name.lower()), {})


def _entry(entries: dict[str, str], item: str, table: str) -> str:
    if item.lower() not in entries:
        raise NoTruth(f"Python knows no entry for {item!r:.40} in the table {table!r:.40}")
    return entries[item.lower()]
