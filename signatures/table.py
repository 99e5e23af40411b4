"""Our tasks that are no `Rule`, each with its question, its plan and its demos."""

from tocad.signatures.task import Task, placeholders_in
from tocad.text import ANY_CASE, SAME_CASE

QUESTION = "question"
"""The task of a row that is only a question and its answer."""
CHARBENCH = ("count_unique_chars", "count_character_frequency", "find_first_occurrence", "find_last_occurrence")
TEXT_TASKS = {"deletion": "del_text", "insertion": "ins_text", "substitution": "sub_text", "count": "count_text"}
"""What a letter task is called when its text may have several words, and its target several letters or either case."""
CHARACTER_QUESTIONS = {
    "g2c": 'Split "{input1}" into its parts. Begin with its layout sign, if it has one, and write no spaces.',
    "c2g": 'Which one character is made of the parts "{input1}"?',
    "contains": 'Is "{input1}" a part of the character "{input2}"? Answer Yes or No.',
    "k2h": 'Write one reading of the kanji "{input1}" in hiragana.',
}
"""EXECUTE's extra tasks, whose rows become questions."""

WALRUS = "The walrus saw the ice, and the ice broke."
KIWI = "Nobody's kiwi was ripe yet!"
OTTO = "Otto said that Mia and Otto could stay."
PEPPER = "When it rains, we plant pepper."


_STRETCHES = "for stretch, is_it in occurrences(sentence, item, matching)"
_PLACES = "[place for place, letter in enumerate(word, int(start)) if letter == target]"


def _task(name: str, question: str, plan: str | None, *demos: tuple[str, ...]) -> Task:
    """A demo has the inputs in the order in which the question names them, and then the answer."""
    names = [*placeholders_in(question), "answer"]
    return Task(name, question=question, plan=plan, solved=(dict(zip(names, demo, strict=True)) for demo in demos))


OTHER_TASKS = (
    _task(
        "reverse",
        'Write "{word}" backwards.',
        "word[::-1]",
        ("alphabet", "tebahpla"),
        ("hello", "olleh"),
        ("zebra", "arbez"),
        ("tongue", "eugnot"),
    ),
    _task(
        "spell",
        'Spell "{word}", with a space between its letters.',
        '" ".join(word)',
        ("alphabet", "a l p h a b e t"),
        ("hello", "h e l l o"),
        ("zebra", "z e b r a"),
        ("tongue", "t o n g u e"),
    ),
    _task(
        "spell_inverse",
        'Write "{spelling}" without the spaces.',
        '"".join(spelling.split())',
        ("a l p h a b e t", "alphabet"),
        ("h e l l o", "hello"),
        ("z e b r a", "zebra"),
        ("t o n g u e", "tongue"),
    ),
    _task(
        "contains_char",
        'Is there a "{target}" in "{word}"? Answer Yes or No.',
        "target in word",
        ("h", "alphabet", "Yes"),
        ("a", "hello", "No"),
        ("s", "zebra", "No"),
        ("u", "tongue", "Yes"),
    ),
    _task(
        "contains_word",
        'Is the word "{item}" in "{sentence}"? Answer Yes or No.',
        "item in tokens(sentence)",
        ("saw", WALRUS, "Yes"),
        ("fruit", KIWI, "No"),
        ("would", OTTO, "No"),
        ("it", PEPPER, "Yes"),
    ),
    _task(
        "orth",
        'Which is spelt more like "{word}", whatever they mean: "{first}" or "{second}"?',
        "min(first, second, key=lambda option: len([c for c in word if c not in option]"
        " + [c for c in option if not any(c == d for d in word)]))",
        ("walrus", "wardus", "seal", "wardus"),
        ("hello", "greetings", "cello", "cello"),
        ("zebra", "antelope", "debra", "debra"),
        ("tongue", "tonga", "mouth", "tonga"),
    ),
    _task(
        "sem",
        'Which is closer in meaning to "{word}", however they are spelt: "{first}" or "{second}"?',
        "related(word, first, second)",
        ("walrus", "wardus", "seal", "seal"),
        ("hello", "greetings", "cello", "greetings"),
        ("zebra", "antelope", "debra", "antelope"),
        ("tongue", "tonga", "mouth", "mouth"),
    ),
    _task(
        "del_word",
        'Delete every word "{item}" in "{sentence}".',
        "untokenize(w for w in tokens(sentence) if w != item)",
        ("ice", WALRUS, "The walrus saw the, and the broke."),
        ("yet", KIWI, "Nobody's kiwi was ripe!"),
        ("Otto", OTTO, "said that Mia and could stay."),
        ("we", PEPPER, "When it rains, plant pepper."),
    ),
    _task(
        "ins_word",
        'Add the word "{other}" after every word "{item}" in "{sentence}".',
        "untokenize(x for w in tokens(sentence) for x in ([w, other] if w == item else [w]))",
        ("jump", "ice", WALRUS, "The walrus saw the ice jump, and the ice jump broke."),
        ("of", "kiwi", KIWI, "Nobody's kiwi of was ripe yet!"),
        ("green", "stay", OTTO, "Otto said that Mia and Otto could stay green."),
        ("table", "When", PEPPER, "When table it rains, we plant pepper."),
    ),
    _task(
        "sub_word",
        'Replace every word "{item}" with "{other}" in "{sentence}".',
        "untokenize(other if w == item else w for w in tokens(sentence))",
        ("saw", "jump", WALRUS, "The walrus jump the ice, and the ice broke."),
        ("yet", "of", KIWI, "Nobody's kiwi was ripe of!"),
        ("Otto", "green", OTTO, "green said that Mia and green could stay."),
        ("rains", "table", PEPPER, "When it table, we plant pepper."),
    ),
    _task(
        "swap_word",
        'Swap the words "{item}" and "{other}" in "{sentence}".',
        "untokenize(other if w == item else item if w == other else w for w in tokens(sentence))",
        ("walrus", "and", WALRUS, "The and saw the ice, walrus the ice broke."),
        ("yet", "Nobody's", KIWI, "yet kiwi was ripe Nobody's!"),
        ("Mia", "stay", OTTO, "Otto said that stay and Otto could Mia."),
        ("we", "rains", PEPPER, "When it we, rains plant pepper."),
    ),
    _task(
        "del_text",
        'Delete every "{item}" in "{sentence}" ({matching}).',
        f'"".join(stretch {_STRETCHES} if not is_it)',
        ("w", KIWI, SAME_CASE, "Nobody's kii as ripe yet!"),
        ("ll", "hello", SAME_CASE, "heo"),
        ("o", "Otto said so", ANY_CASE, "tt said s"),
        ("pe", "Pepper", ANY_CASE, "pr"),
    ),
    _task(
        "ins_text",
        'Add "{other}" after every "{item}" in "{sentence}" ({matching}).',
        f'"".join(stretch + other if is_it else stretch {_STRETCHES})',
        ("a", "w", KIWI, SAME_CASE, "Nobody's kiwai waas ripe yet!"),
        ("xy", "ll", "hello", SAME_CASE, "hellxyo"),
        ("k", "o", "Otto said so", ANY_CASE, "Okttok said sok"),
        ("t", "pe", "Pepper", ANY_CASE, "Petppetr"),
    ),
    _task(
        "sub_text",
        'Replace every "{item}" with "{other}" in "{sentence}" ({matching}).',
        f'"".join(other if is_it else stretch {_STRETCHES})',
        ("w", "a", KIWI, SAME_CASE, "Nobody's kiai aas ripe yet!"),
        ("ll", "xy", "hello", SAME_CASE, "hexyo"),
        ("o", "k", "Otto said so", ANY_CASE, "kttk said sk"),
        ("pe", "t", "Pepper", ANY_CASE, "tptr"),
    ),
    _task(
        "count_text",
        'Count every "{item}" in "{sentence}" ({matching}). Answer in digits.',
        f"sum(is_it {_STRETCHES})",
        ("w", KIWI, SAME_CASE, "2"),
        ("ll", "hello", SAME_CASE, "1"),
        ("o", "Otto said so", ANY_CASE, "3"),
        ("ep", "Otto", ANY_CASE, "0"),
    ),
    _task(
        "mixed_char",
        'In "{word}", delete every "{deleted}". Then add "{inserted}" after every "{anchor}". '
        'Then replace every "{replaced}" with "{replacement}".',
        "substitution(insertion(deletion(word, deleted), anchor, inserted), replaced, replacement)",
        ("alphabet", "a", "e", "p", "t", "o", "lpehbeo"),
        ("hello", "h", "a", "l", "o", "k", "elalak"),
        ("zebra", "b", "t", "z", "e", "u", "ztura"),
        ("tongue", "u", "f", "g", "t", "s", "songfe"),
    ),
    _task(
        "reverse_each",
        'Write each word of "{sentence}" backwards, and keep the words in their order.',
        '"".join(piece if piece.isspace() else piece[::-1] for piece in pieces(sentence))',
        ("hello zebra", "olleh arbez"),
        ("Otto saw elves", "ottO was sevle"),
        ("a kiwi", "a iwik"),
        ("we plant pepper", "ew tnalp reppep"),
    ),
    _task(
        "reverse_words",
        'Write the words of "{sentence}" in the opposite order.',
        '"".join(entries(sentence)[::-1])',
        ("hello zebra", "zebra hello"),
        ("Otto saw two elves", "elves two saw Otto"),
        ("kiwi, walrus, ice", "ice, walrus, kiwi"),
        ("we plant pepper", "pepper plant we"),
    ),
    _task(
        "nth_letter",
        'Write the letter at place {place} of each word of "{sentence}", with no spaces.',
        '"".join(letter for letters in [[c for c in w if c.isalpha()] for w in sentence.split()]'
        ' for n, letter in enumerate(letters, 1) if n == (len(letters) if place == "last" else int(place)))',
        ("1", "we plant pepper", "wpp"),
        ("3", "zebra", "b"),
        ("last", "Otto saw elves", "ows"),
        ("2", "hello walrus", "ea"),
    ),
    _task(
        "first_place",
        'Counting from {start}, where is the first "{target}" in "{word}"? Answer in digits.',
        f"{_PLACES}[0]",
        ("0", "b", "zebra", "2"),
        ("1", "l", "hello", "3"),
        ("0", "a", "alphabet", "0"),
        ("1", "u", "tongue", "5"),
    ),
    _task(
        "last_place",
        'Counting from {start}, where is the last "{target}" in "{word}"? Answer in digits.',
        f"{_PLACES}[-1]",
        ("0", "b", "zebra", "2"),
        ("1", "l", "hello", "4"),
        ("0", "a", "alphabet", "4"),
        ("1", "u", "tongue", "5"),
    ),
    _task(
        "distinct",
        'How many different letters does "{word}" have? Answer in digits.',
        "len(set(c for c in word if c.isalpha()))",
        ("alphabet", "7"),
        ("hello", "4"),
        ("zebra", "5"),
        ("pepper", "3"),
    ),
    _task(
        QUESTION,
        "{question}",
        None,
        ('Take each "a" out of "alphabet".', "lphbet"),
        ('Which letter comes second in "hello"?', "e"),
        ('How many letters does "zebra" have?', "5"),
        ('Does "tongue" end in a vowel?', "Yes"),
    ),
    *(
        _task(
            name,
            "{question} Capital and small letters differ. Give the number alone.",
            None,
            ('How many different letters does "hello" have?', "4"),
            ('How often does "a" occur in "alphabet"?', "2"),
            ('Counting from 0, where is the first "b" in "zebra"?', "2"),
            ('Counting from 0, where is the last "l" in "hello"?', "3"),
        )
        for name in CHARBENCH
    ),
)
