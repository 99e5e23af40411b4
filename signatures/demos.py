"""The built-in demos. No generated split contains their words, and neither does CUTE."""

from tocad.signatures.tasks import NOTHING, WORDINGS
from tocad.signatures.wording import Division, Edited

ATOMIZE = [
    {"word": "walrus", "letters": "w a l r u s"},
    {"word": "blizzard", "letters": "b l i z z a r d"},
    {"word": "O'Dea-né2", "letters": "O ' D e a - n é 2"},
    {"word": "marshmallows", "letters": "m a r s h m a l l o w s"},
]


def manipulate(shots: int) -> list[dict[str, str]]:
    return [
        _edit_demo(task, wording.division, demo)
        for task, wording in WORDINGS.items()
        if wording.division
        for demo in wording.division.edited[:shots]
    ]


def _edit_demo(task: str, division: Division, demo: Edited) -> dict[str, str]:
    pairs = zip(demo.letters.split(), demo.results.split(","), strict=True)
    return {
        "task": task,
        "rule": division.rule.format(target=demo.target, new=demo.new),
        "letters": demo.letters,
        "lines": "\n".join(f"{letter} -> {result or NOTHING}" for letter, result in pairs),
    }


def _steps(letters: str, so_far: str) -> dict[str, str]:
    lines = (f"{letter}: {value}" for letter, value in zip(letters.split(), so_far.split(), strict=True))
    return {"letters": letters, "steps": "\n".join(lines)}


RECONSTRUCT = [
    _steps("G A R D X E N", '"G" "GA" "GAR" "GARD" "GARDX" "GARDXE" "GARDXEN"'),
    _steps("P L N E T", '"P" "PL" "PLN" "PLNE" "PLNET"'),
    _steps("O t - é", '"O" "Ot" "Ot-" "Ot-é"'),
    _steps("B O T T L K E", '"B" "BO" "BOT" "BOTT" "BOTTL" "BOTTLK" "BOTTLKE"'),
]
TALLY = [
    _steps("p p p", "1 2 3"),
    _steps("r", "1"),
    {"letters": NOTHING, "steps": "0"},
    _steps("o o", "1 2"),
]
COUNT = [
    {"letters": letters, "count": count}
    for letters, count in [("p p p", "3"), ("r", "1"), (NOTHING, "0"), ("o o", "2"), ("s s s s", "4")]
]

# Misspelt on purpose: the text, its letters, and its two halves.
_MISSPELT = [
    (NOTHING, NOTHING, NOTHING),
    ("McDufé2", "M c D u f é 2", "McDu fé2"),
    ("GARDXEN", "G A R D X E N", "GARD XEN"),
    ("PLNET", "P L N E T", "PLN ET"),
    ("SQILVQER", "S Q I L V Q E R", "SQIL VQER"),
    ("WINTZR", "W I N T Z R", "WIN TZR"),
    ("BOTTLKE", "B O T T L K E", "BOTT LKE"),
    ("OCKET", "O C K E T", "OCK ET"),
    ("MARBLEU", "M A R B L E U", "MARB LEU"),
    ("CFANDLE", "C F A N D L E", "CFAN DLE"),
    ("HRB", "H R B", "HR B"),
    ("TUNNWNEL", "T U N N W N E L", "TUNN WNEL"),
]
SPELL_BACK = [{"text": text, "letters": letters} for text, letters, _ in _MISSPELT]
JOIN = [{"letters": letters, "joined": text} for text, letters, _ in _MISSPELT]
GLUE = [{"letters": halves, "joined": text} for text, _, halves in _MISSPELT[1:9]]

# Forms of a question that only ToCAD+ asks.
TWO_CASES, ALTERNATING = "two cases", "alternating case"
_WORDS = "walrus blizzards hibernating marshmallows McDufé2 fluffiest kaleidoscopes unembarrassedly elves"
_MISSPELT_ALTERNATING = (
    "gArDxEnInG PlNeTaRuM sQiLvQeRsMiTh WiNtZrGrEeN bOtTlKeNeCk MaRsHmAlLoWwS hRb кАлЕйДсКоП HiBrNaTiNg "
    "uNnWnBuTtOnEd CfAnDlEsTcKs oCkEt FlUfFfIeSt"
)
_ALTERNATING = _MISSPELT_ALTERNATING.split()
ATOMIZE_IN_TWO_CASES = [
    {"form": TWO_CASES, "word": f"{word.upper()} = {word}", "letters": " ".join(word)} for word in _WORDS.split()
]
JOIN += [{"form": ALTERNATING, "letters": " ".join(text), "joined": text} for text in _ALTERNATING]
GLUE += [
    {"form": ALTERNATING, "letters": f"{text[: len(text) // 2]} {text[len(text) // 2 :]}", "joined": text}
    for text in _ALTERNATING[:6]
]
SPELL_BACK += [
    {"form": TWO_CASES, "text": f"{text.upper()} = {text}", "letters": " ".join(text.lower())} for text in _ALTERNATING
]

# For words such as "Re-mArK78". After the demos above, a model evens out their case and drops their marks.
OWN_CASE, OWN_AND_OTHER_CASE = "own case", "own and other case"
_MIXED_TEXTS = (
    "GaRdx!eN44 Pl_nET7 McDufé2 SQilv-Qer09 WIntzr@5 boTTl.kE31 H&rB88 MArbl+eU6 CfÄn#dLE20 TuNNw?nel77 OC'keT1 "
    "FLuff/fIeSt52"
)
_MIXED = _MIXED_TEXTS.split()
for _text in _MIXED:
    _letters, _both = " ".join(_text), f"{_text.upper()} = {_text}"
    _threes = "\n".join(_text[start : start + 3] for start in range(0, len(_text), 3))
    ATOMIZE_IN_TWO_CASES.append({"form": OWN_AND_OTHER_CASE, "word": _both, "letters": _letters})
    SPELL_BACK.append({"form": OWN_AND_OTHER_CASE, "text": _both, "letters": _letters})
    SPELL_BACK.append({"form": OWN_CASE, "text": _text, "letters": _letters})
    JOIN.append({"form": OWN_CASE, "letters": _letters, "joined": _text})
    GLUE.append({"form": OWN_CASE, "letters": _threes, "joined": _text})

_MIXED_EDITS = [("P e p E r P 7", "P", "x"), ("w A l - a 2 2", "a", "K"), ("M", "#", "j"), ("O t + T 9", "+", "b")]
_MIXED_EDITS += [("K i . k I 5", "5", "?"), ("z E b e", "E", "4")]


def _worked_edit(task: str, letters: str, target: str, new: str) -> Edited:
    changes = {
        "deletion": {target: ""},
        "insertion": {target: f"{target} {new}"},
        "substitution": {target: new},
        "swap": {target: new, new: target},
        "count": {letter: "" for letter in letters.split() if letter != target},
    }[task]
    return Edited(letters, target, new, ",".join(changes.get(letter, letter) for letter in letters.split()))


def _edit_demos(form: str, edits: list[tuple[str, str, str]]) -> list[dict[str, str]]:
    return [
        {"form": form, **_edit_demo(task, wording.division, _worked_edit(task, *edit))}
        for task, wording in WORDINGS.items()
        if wording.division
        for edit in edits
    ]


MANIPULATE_IN_OWN_CASE = _edit_demos(OWN_CASE, _MIXED_EDITS)


def in_cyrillic(form: str | None) -> str:
    return f"{form}, in Cyrillic" if form else "in Cyrillic"


# After Latin demos, a model puts Latin look-alikes into a Cyrillic word, and edits letters that are not the target.
_CYRILLIC_WORDS = "моржовый метелицу зефирки перчинка щебечущие въедливый эхолоты ёжиками юркую пушистейшего цыплячье"
_CYRILLIC_MISSPELT = (
    "мТеЛиЦу ЗеФиРкЩи мОрЖвЫй ПеРчИнНкА щБеЧуЩиЕ ЪеДлИвЙ эХлТы ЁжКаМиЮ кРй ПуШиСтЕйШгО цЫпЪяЧьЕе СоВёНкО"
)
_CYRILLIC_EDITS = [
    ("п е р ч и н к а м", "п", "ы"),
    ("м о р ж о в ы й", "о", "д"),
    ("ц", "щ", "а"),
    ("ш и ш е ч к у", "ш", "б"),
    ("л ь", "л", "ё"),
    ("з е ф и р н ы й", "н", "х"),
    ("с в и с т я т", "в", "э"),
    ("ю г а ю", "ю", "г"),
]
for _text in _CYRILLIC_WORDS.split():
    ATOMIZE_IN_TWO_CASES.append(
        {"form": in_cyrillic(TWO_CASES), "word": f"{_text.upper()} = {_text}", "letters": " ".join(_text)}
    )
for _text in _CYRILLIC_MISSPELT.split():
    JOIN.append({"form": in_cyrillic(ALTERNATING), "letters": " ".join(_text), "joined": _text})
    SPELL_BACK.append(
        {"form": in_cyrillic(TWO_CASES), "text": f"{_text.upper()} = {_text}", "letters": " ".join(_text.lower())}
    )
MANIPULATE_IN_CYRILLIC = _edit_demos(in_cyrillic(None), _CYRILLIC_EDITS)

DEMO_WORDS = frozenset(
    word.replace(" ", "").lower()
    for words in (
        (demo["word"] for demo in ATOMIZE),
        (demo["letters"] for demo in (*RECONSTRUCT, *JOIN, *ATOMIZE_IN_TWO_CASES)),
        (demo.get("word", "") for wording in WORDINGS.values() for demo in wording.solved),
        (demo["letters"] for demo in manipulate(4)),
    )
    for word in words
)
