"""The codes that we have a table of. The truths follow it, and prompts show it: a small model misremembers Morse."""

from string import ascii_lowercase, digits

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


def name_of(table: str) -> str | None:
    """Ours for it, which is also the form of its demos. None for a table that we lack."""
    return next((known for known in _TABLES if known in table.lower()), None)


def table_named(name: str) -> dict[str, str]:
    return _TABLES.get(name_of(name) or "", {})


def notes_on(name: str, is_backwards: bool) -> str:
    line = 'the code "{1}" is the character "{0}"' if is_backwards else 'the character "{0}" has the code "{1}"'
    return "\n".join(line.format(*entry) for entry in table_named(name).items())
