"""The changes of case that a program may make: of a whole value, or of the model's own items by their position.

A model reads a word in pieces, and writes the pieces that it is used to. Another case gives other pieces.
"""

from collections.abc import Callable, Sequence

Recase = Callable[[str], str]


def capitals(text: str) -> tuple[Recase, Recase]:
    """How to write `text` for the model, and how to turn its reply back.

    Models join and spell capitals better: the tokens are shorter, and look less like misspelt words.
    Only lower-case ASCII survives the round trip for certain; anything else stays as it is.
    """
    return (str.upper, str.lower) if text.isascii() and text == text.lower() else (str, str)


def in_two_cases(text: str) -> str | None:
    """The text in another case, then as it is. Each shows letters that the other's tokens hide."""
    other = next((other for other in (text.upper(), text.lower()) if other != text), None)
    return other and f"{other} = {text}"


def back_from_lower_case(text: str) -> Recase | None:
    """For letters that are all capitals, as in NASA, or small after one, as in York: what undoes lowering them."""
    if text == text.lower() or not text.replace(" ", "").isalpha():
        return None
    return next((back for back in (str.upper, str.capitalize) if back(text.lower()) == text), None)


def has_both_cases(text: str) -> bool:
    return text not in (text.lower(), text.upper())


def can_alternate(items: Sequence[str]) -> bool:
    """Whether alternating case changes the items, and lowering a reply undoes it."""
    return all(item == item.lower() for item in items) and any(map(has_capital, items))


def alternating(items: Sequence[str], phase: int) -> list[str]:
    """Every second item in capitals. No word is written so, and so the model copies instead of correcting."""
    return [item.upper() if (place + phase) % 2 and has_capital(item) else item for place, item in enumerate(items)]


def has_capital(text: str) -> bool:
    """Whether capitals change it, and lower back to it in any position. Those of ß and of Greek's sigmas do not."""
    upper = text.upper()
    return upper != text and all(f"{x}{upper}{y}".lower() == f"{x}{text}{y}" for x, y in ("aa", "a ", " a"))
