"""What a model writes around its words: thinking, control tokens, quotes, Markdown, LaTeX and punctuation.

One rule covers them all: a mark belongs to the answer only if the question's own text, the `source`, has it.
"""

import regex

from tocad.thinking import split_thinking

QUOTES = {
    '"': '"',
    "'": "'",
    "`": "`",
    "“": "”“",
    "‘": "’",
    "„": "“”",
    "«": "»",
    "»": "«",
    "‹": "›",
    "「": "」",
    "『": "』",
}
"""Each opening quote, with those that may close it."""
_END_OF_TURN = regex.compile(r"<[|｜][\w▁]*?(?:end|eo[stm]|return)[\w▁]*+[|｜]>|</s>|<(?:eos|end_of_turn)>", regex.I)
_WRAPPERS = [
    regex.compile(pattern, regex.DOTALL)
    for pattern in (
        r"(?P<inside>.+)\p{Terminal_Punctuation}",
        r"(?P<mark>\*\*?|__?|\$\$?|``++)(?P<inside>.+)(?P=mark)",
        r"(?P<inside>.+)\*\*",  # they opened before the `Answer:`
        r"\\[a-z]++\{(?P<inside>.*)\}",
        r"\\[(\[](?P<inside>.+)\\[)\]]",
        r"<(?P<tag>[a-z]++)>(?P<inside>.*)</(?P=tag)>",
        r"\p{Open_Punctuation}(?P<inside>.+)\p{Close_Punctuation}",
    )
]
_DEEPEST_WRAPPING = 8


def spoken_part(reply: str, source: str = "") -> str:
    """From the end of any thinking to the end of the model's turn."""
    _, text = split_thinking(reply, own_line=has_marks("<>", source) or has_marks("[/]", source))
    ends = (end.start() for end in _END_OF_TURN.finditer(text) if not has_marks(end[0], source))
    return text[: next(ends, None)]


def lines_of(text: str) -> list[str]:
    """Without blank lines and code fences."""
    return [line for line in map(str.strip, text.splitlines()) if line and not regex.fullmatch(r"```\w*", line)]


def unwrapped(text: str, source: str) -> str:
    """`text` without one pair of quotes, and without wrappers whose marks `source` lacks.

    With no source to tell, what is inside the quotes stands as it is, and so do underscores.
    """
    text = _without_wrappers(text, source or "_", around_quotes=True)
    inside = unquoted(text)
    return _without_wrappers(inside, source, around_quotes=False) if source and inside != text else inside


def unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[-1] in QUOTES.get(text[0], "") else text


def has_marks(text: str, source: str) -> bool:
    """Whether `source` has each character of `text` that is no letter or digit."""
    return all(mark.isalnum() or mark in source for mark in set(text))


def _without_wrappers(text: str, source: str, *, around_quotes: bool) -> str:
    """With `around_quotes`, whatever encloses a quoted text goes, even if `source` has its marks."""
    for _ in range(_DEEPEST_WRAPPING):
        if unquoted(text) != text:
            break
        for match in filter(None, (wrapper.fullmatch(text) for wrapper in _WRAPPERS)):
            inside, marks = match["inside"].strip(), text[: match.start("inside")] + text[match.end("inside") :]
            if not has_marks(marks, source) or (around_quotes and unquoted(inside) != inside):
                text = inside
                break
        else:
            break
    return text
