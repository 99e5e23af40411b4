"""Reading a request in plain words into tasks."""

import dspy


class ReadRequestSignature(dspy.Signature):
    """Do not answer the request. Copy the text that it is about, then write what it asks for, one step to a line.
    The steps are: delete A, insert B after A, replace A with B, swap A and B, count A, contains A, spell, reverse.
    A and B are letters, and every occurrence of A is meant. If they are whole words, put "word" after the verb.
    If the request is for anything else, write only: other"""

    request: str = dspy.InputField()
    plan: str = dspy.OutputField()


TEXT_LABEL = "text: "
STEPS = {
    "deletion": "delete {target}",
    "insertion": "insert {new} after {target}",
    "substitution": "replace {target} with {new}",
    "swap": "swap {target} and {new}",
    "count": "count {target}",
    "contains_char": "contains {target}",
    "spell": "spell",
    "reverse": "reverse",
    "del_word": "delete word {item}",
    "ins_word": "insert word {other} after {item}",
    "sub_word": "replace word {item} with {other}",
    "swap_word": "swap word {item} and {other}",
    "contains_word": "contains word {item}",
}
_PLANS = {
    "How many z's does blizzard have?": "text: blizzard\ncount z",
    "Take the letter s out of 'walrus'": "text: walrus\ndelete s",
    "What is the capital of Peru?": "other",
    'In "hibernating", follow each i with a k.': "text: hibernating\ninsert k after i",
    "use o instead of e in the word pepper": "text: pepper\nreplace e with o",
    "What is Otto spelled backwards?": "text: Otto\nreverse",
    "Which letter comes third in kiwi?": "other",
    "Name the last letter of Otto": "other",
    "Drop the l's from marshmallows, then turn every m into b": "text: marshmallows\ndelete l\nreplace m with b",
    "Does kaleidoscopes have a d in it?": "text: kaleidoscopes\ncontains d",
    "Let the v and the s trade places in elves": "text: elves\nswap v and s",
    "Put an x before every t in fluffiest": "other",
    "Give me the letters of zebra, one by one": "text: zebra\nspell",
    'Change "ice" to "snow" in "The ice broke."': "text: The ice broke.\nreplace word ice with snow",
    "Get rid of each r in Puerto Rico": "text: Puerto Rico\ndelete r",
    "In buzzword, write ss for zz": "text: buzzword\nreplace zz with ss",
    "How many letters are there in tongue?": "other",
}
READ_REQUEST = [{"request": request, "plan": plan} for request, plan in _PLANS.items()]
