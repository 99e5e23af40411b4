"""The codes that we have a table of. The truths follow it, and prompts show it: a small model misremembers Morse."""

from string import ascii_letters, ascii_lowercase, digits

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


def table_named(name: str) -> dict[str, str]:
    """Empty for any other."""
    return next((table for known, table in _TABLES.items() if known in name.lower()), {})


def notes_on(name: str, is_backwards: bool) -> str:
    line = 'the code "{1}" is the character "{0}"' if is_backwards else 'the character "{0}" has the code "{1}"'
    # It knows each letter's code, but takes 67 for @.
    table = {letter: str(ord(letter)) for letter in ascii_letters} if name == UNICODE and is_backwards else None
    return "\n".join(line.format(*entry) for entry in (table or table_named(name)).items())
