"""Wordings of the tasks beyond editing or counting a word's letters. CUTE's and CharBench's keep their own names."""

from tocad.signatures.wording import Wording, placeholders_in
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


def _wording(question: str, *demos: tuple[str, ...]) -> Wording:
    """A demo has the inputs in the order in which the question names them, and then the answer."""
    names = [*placeholders_in(question), "answer"]
    return Wording(question, (dict(zip(names, demo, strict=True)) for demo in demos))


OTHER_WORDINGS = {
    "reverse": _wording(
        'Write "{word}" backwards.',
        ("alphabet", "tebahpla"),
        ("hello", "olleh"),
        ("zebra", "arbez"),
        ("tongue", "eugnot"),
    ),
    "spell": _wording(
        'Spell "{word}", with a space between its letters.',
        ("alphabet", "a l p h a b e t"),
        ("hello", "h e l l o"),
        ("zebra", "z e b r a"),
        ("tongue", "t o n g u e"),
    ),
    "spell_inverse": _wording(
        'Write "{spelling}" without the spaces.',
        ("a l p h a b e t", "alphabet"),
        ("h e l l o", "hello"),
        ("z e b r a", "zebra"),
        ("t o n g u e", "tongue"),
    ),
    "contains_char": _wording(
        'Is there a "{target}" in "{word}"? Answer Yes or No.',
        ("h", "alphabet", "Yes"),
        ("a", "hello", "No"),
        ("s", "zebra", "No"),
        ("u", "tongue", "Yes"),
    ),
    "contains_word": _wording(
        'Is the word "{item}" in "{sentence}"? Answer Yes or No.',
        ("saw", WALRUS, "Yes"),
        ("fruit", KIWI, "No"),
        ("would", OTTO, "No"),
        ("it", PEPPER, "Yes"),
    ),
    "orth": _wording(
        'Which is spelt more like "{word}", whatever they mean: "{first}" or "{second}"?',
        ("walrus", "wardus", "seal", "wardus"),
        ("hello", "greetings", "cello", "cello"),
        ("zebra", "antelope", "debra", "debra"),
        ("tongue", "tonga", "mouth", "tonga"),
    ),
    "sem": _wording(
        'Which is closer in meaning to "{word}", however they are spelt: "{first}" or "{second}"?',
        ("walrus", "wardus", "seal", "seal"),
        ("hello", "greetings", "cello", "greetings"),
        ("zebra", "antelope", "debra", "antelope"),
        ("tongue", "tonga", "mouth", "mouth"),
    ),
    "del_word": _wording(
        'Delete every word "{item}" in "{sentence}".',
        ("ice", WALRUS, "The walrus saw the, and the broke."),
        ("yet", KIWI, "Nobody's kiwi was ripe!"),
        ("Otto", OTTO, "said that Mia and could stay."),
        ("we", PEPPER, "When it rains, plant pepper."),
    ),
    "ins_word": _wording(
        'Add the word "{other}" after every word "{item}" in "{sentence}".',
        ("jump", "ice", WALRUS, "The walrus saw the ice jump, and the ice jump broke."),
        ("of", "kiwi", KIWI, "Nobody's kiwi of was ripe yet!"),
        ("green", "stay", OTTO, "Otto said that Mia and Otto could stay green."),
        ("table", "When", PEPPER, "When table it rains, we plant pepper."),
    ),
    "sub_word": _wording(
        'Replace every word "{item}" with "{other}" in "{sentence}".',
        ("saw", "jump", WALRUS, "The walrus jump the ice, and the ice broke."),
        ("yet", "of", KIWI, "Nobody's kiwi was ripe of!"),
        ("Otto", "green", OTTO, "green said that Mia and green could stay."),
        ("rains", "table", PEPPER, "When it table, we plant pepper."),
    ),
    "swap_word": _wording(
        'Swap the words "{item}" and "{other}" in "{sentence}".',
        ("walrus", "and", WALRUS, "The and saw the ice, walrus the ice broke."),
        ("yet", "Nobody's", KIWI, "yet kiwi was ripe Nobody's!"),
        ("Mia", "stay", OTTO, "Otto said that stay and Otto could Mia."),
        ("we", "rains", PEPPER, "When it we, rains plant pepper."),
    ),
    "del_text": _wording(
        'Delete every "{item}" in "{sentence}" ({matching}).',
        ("w", KIWI, SAME_CASE, "Nobody's kii as ripe yet!"),
        ("ll", "hello", SAME_CASE, "heo"),
        ("o", "Otto said so", ANY_CASE, "tt said s"),
        ("pe", "Pepper", ANY_CASE, "pr"),
    ),
    "ins_text": _wording(
        'Add "{other}" after every "{item}" in "{sentence}" ({matching}).',
        ("a", "w", KIWI, SAME_CASE, "Nobody's kiwai waas ripe yet!"),
        ("xy", "ll", "hello", SAME_CASE, "hellxyo"),
        ("k", "o", "Otto said so", ANY_CASE, "Okttok said sok"),
        ("t", "pe", "Pepper", ANY_CASE, "Petppetr"),
    ),
    "sub_text": _wording(
        'Replace every "{item}" with "{other}" in "{sentence}" ({matching}).',
        ("w", "a", KIWI, SAME_CASE, "Nobody's kiai aas ripe yet!"),
        ("ll", "xy", "hello", SAME_CASE, "hexyo"),
        ("o", "k", "Otto said so", ANY_CASE, "kttk said sk"),
        ("pe", "t", "Pepper", ANY_CASE, "tptr"),
    ),
    "count_text": _wording(
        'Count every "{item}" in "{sentence}" ({matching}). Answer in digits.',
        ("w", KIWI, SAME_CASE, "2"),
        ("ll", "hello", SAME_CASE, "1"),
        ("o", "Otto said so", ANY_CASE, "3"),
        ("ep", "Otto", ANY_CASE, "0"),
    ),
    "mixed_char": _wording(
        'In "{word}", delete every "{deleted}". Then add "{inserted}" after every "{anchor}". '
        'Then replace every "{replaced}" with "{replacement}".',
        ("alphabet", "a", "e", "p", "t", "o", "lpehbeo"),
        ("hello", "h", "a", "l", "o", "k", "elalak"),
        ("zebra", "b", "t", "z", "e", "u", "ztura"),
        ("tongue", "u", "f", "g", "t", "s", "songfe"),
    ),
    "reverse_each": _wording(
        'Write each word of "{sentence}" backwards, and keep the words in their order.',
        ("hello zebra", "olleh arbez"),
        ("Otto saw elves", "ottO was sevle"),
        ("a kiwi", "a iwik"),
        ("we plant pepper", "ew tnalp reppep"),
    ),
    "reverse_words": _wording(
        'Write the words of "{sentence}" in the opposite order.',
        ("hello zebra", "zebra hello"),
        ("Otto saw two elves", "elves two saw Otto"),
        ("kiwi, walrus, ice", "ice, walrus, kiwi"),
        ("we plant pepper", "pepper plant we"),
    ),
    "nth_letter": _wording(
        'Write the letter at place {place} of each word of "{sentence}", with no spaces.',
        ("1", "we plant pepper", "wpp"),
        ("3", "zebra", "b"),
        ("last", "Otto saw elves", "ows"),
        ("2", "hello walrus", "ea"),
    ),
    "first_place": _wording(
        'Counting from {start}, where is the first "{target}" in "{word}"? Answer in digits.',
        ("0", "b", "zebra", "2"),
        ("1", "l", "hello", "3"),
        ("0", "a", "alphabet", "0"),
        ("1", "u", "tongue", "5"),
    ),
    "last_place": _wording(
        'Counting from {start}, where is the last "{target}" in "{word}"? Answer in digits.',
        ("0", "b", "zebra", "2"),
        ("1", "l", "hello", "4"),
        ("0", "a", "alphabet", "4"),
        ("1", "u", "tongue", "5"),
    ),
    "distinct": _wording(
        'How many different letters does "{word}" have? Answer in digits.',
        ("alphabet", "7"),
        ("hello", "4"),
        ("zebra", "5"),
        ("pepper", "3"),
    ),
    QUESTION: _wording(
        "{question}",
        ('Take each "a" out of "alphabet".', "lphbet"),
        ('Which letter comes second in "hello"?', "e"),
        ('How many letters does "zebra" have?', "5"),
        ('Does "tongue" end in a vowel?', "Yes"),
    ),
    **{
        name: _wording(
            "{question} Capital and small letters differ. Give the number alone.",
            ('How many different letters does "hello" have?', "4"),
            ('How often does "a" occur in "alphabet"?', "2"),
            ('Counting from 0, where is the first "b" in "zebra"?', "2"),
            ('Counting from 0, where is the last "l" in "hello"?', "3"),
        )
        for name in CHARBENCH
    },
}
