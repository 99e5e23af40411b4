"""A task made of smaller tasks, and asked for in plain words. Usage: python examples/pig_latin.py [MODEL]

Or: tocad run --program examples/pig_latin.py:pig_latin --data embers --task pig_latin --limit 30
"""

import sys

import dspy

import tocad

tocad.Task(
    "first_vowel",
    question='Counting from 0, where is the first vowel of "{word}"?',
    plan='([n for n, c in enumerate(word) if c in ["a", "e", "i", "o", "u"] or (n and c == "y")] or [0])[0]',
)
PIG_LATIN = tocad.Task(
    "into_pig_latin",
    question='Write "{sentence}" in Pig Latin.',
    plan="""untokenize(
        w if w in [",", ".", "?", "!"] else w[first_vowel(w):] + w[:first_vowel(w)] + "ay" for w in tokens(sentence)
    )""",
)


def pig_latin() -> dspy.Module:
    texts = {
        'Say "we plant pepper." in Pig Latin': "we plant pepper.",
        'In Pig Latin, "zebra" is "ebrazay". Translate: "ripe kiwi"': "ripe kiwi",
    }
    return tocad.Ask(requests=[{"request": one, "text": text, "task": PIG_LATIN} for one, text in texts.items()])


if __name__ == "__main__":
    dspy.configure(lm=tocad.load_lm(*sys.argv[1:]))
    result = pig_latin()(question="What is 'strong apples' in Pig Latin?")
    print(result.answer, result.verified)
