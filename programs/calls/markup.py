"""What a model writes around its words: thinking, control tokens, quotes, Markdown, LaTeX and punctuation.

One rule covers them all: a mark belongs to the answer only if the question's own text, the `source`, has it.
"""

import regex

from tocad.thinking import final_channel, split_thinking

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
# Control tokens are known by their shape: a name between bars and angle brackets, or in DSPy's chat format.
_CONTROL = regex.compile(r"<[|｜]/?[\w▁]++[|｜]?>|<\w++\|>|</s>|<(?:eos|\w+_of_turn)>|\[\[ ## \w++ ## \]\]")
_ENDS_THE_TURN = regex.compile(r"end|eo[stm]|turn|user|im_start|completed|</s>", regex.I)
_SPAN = regex.compile(r"<\|(?:begin|start)_of_(\w++)\|>(?P<inside>(?:(?!<\|).)*+)<\|end_of_\1\|>", regex.I | regex.S)
TAGGED = r"<(?P<tag>[a-zA-Z][\w:-]*+)(?: [^<>]*+)?>(?P<inside>[^<]*+)</(?P=tag)>"
_ASKING = regex.compile(
    r"[#* ]*+(?P<name>(?P<role>user|human)|(?:next )?question|q|input)(?: ?\d++)?\**+[:：]", regex.I
)
_VALUE = regex.compile(r"""["“]([^"“”]*+)["”]|\b\w\b|\d++""")
_ANSWERED = regex.compile(r'["“\d→]|->|answer|result|^\S++$|^\S \S\b', regex.I | regex.M)
_WRAPPERS = [
    regex.compile(pattern, regex.DOTALL)
    for pattern in (
        r"(?P<inside>.+)\p{Terminal_Punctuation}",
        r"(?P<mark>\*\*?|__?|\$\$?|``++)(?P<inside>.+)(?P=mark)",
        r"(?P<inside>.+)\*\*",  # they opened before the `Answer:`
        r"\\[a-z]++\{(?P<inside>.*)\}",
        r"\\[(\[](?P<inside>.+)\\[)\]]",
        TAGGED,
        r"\p{Open_Punctuation}(?P<inside>.+)\p{Close_Punctuation}",
    )
]
_DEEPEST_WRAPPING = 8


def spoken_part(reply: str, source: str = "") -> str:
    """From the end of any thinking to the end of the model's turn, without control tokens."""
    if not has_marks("<|>", source):
        reply = final_channel(reply)
    _, text = split_thinking(reply, own_line=has_marks("<>", source) or has_marks("[/]", source))
    text = _SPAN.sub(lambda span: span[0] if span[0] in source else span["inside"], text)
    tokens = (token for token in _CONTROL.finditer(text) if not has_marks(token[0], source))
    text = text[: next((token.start() for token in tokens if _ENDS_THE_TURN.search(token[0])), None)]
    return _before_next_question(_CONTROL.sub(lambda token: token[0] * has_marks(token[0], source), text), source)


def untagged(reply: str, asked: str) -> str:
    """Without a pair of tags around all of it, unless they are part of what was `asked`."""
    whole = regex.fullmatch(TAGGED, reply.strip())
    return whole["inside"].strip() if whole and not has_marks("</>", asked) else reply


def _before_next_question(text: str, source: str) -> str:
    """A model may answer, and then make up a question to answer too. One that repeats ours has no new values."""

    def form_of(line: str) -> list[str]:
        return list(regex.findall(r"\w++", _VALUE.sub("", line)))

    if len(lines := text.splitlines(keepends=True)) < 2:
        return text
    ours, known, has_answered = form_of(source), source.casefold().replace(" ", ""), False
    for place, line in enumerate(lines):
        label = _ASKING.match(line)
        label = None if label and label["name"].casefold() in known else label  # a line on the letter q is no question
        if has_answered and (label or (len(ours) > 1 and form_of(line) == ours)) and line.strip() not in source:
            asked = line[label.end() if label else 0 :].casefold().replace(" ", "")
            values = [one for one in _VALUE.findall(asked) if one] or regex.findall(r"\w++", asked)
            if (label and label["role"]) or not values or any(value not in known for value in values):
                return "".join(lines[:place])
        has_answered = has_answered or (not label and bool(_ANSWERED.search(line)))
    return text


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
