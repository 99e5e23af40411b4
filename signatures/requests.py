"""Reading a request in plain words into tasks."""

import dspy


class ReadRequestSignature(dspy.Signature):
    """Do not answer the request. Copy the text that it is about, then write what it asks for, one step to a line.
    The steps are: delete A, insert B after A, replace A with B, swap A and B, count A, contains A, spell, reverse.
    A and B are letters, digits or signs. One step covers every occurrence of A, so never repeat a step.
    For whole words of a sentence, put "word" after the verb. Use spell only to list all the letters.
    If no step fits, name what is asked in a word or two. If the request is about no text, write only: other"""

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
# What fits no step is named all the same. With "other" for those too, a model gives it for requests that do fit.
_PLANS = {
    "How many z's does blizzard have?": "text: blizzard\ncount z",
    "Take the letter s out of 'walrus'": "text: walrus\ndelete s",
    "What is the capital of Peru?": "other",
    'In "hibernating", follow each i with a k.': "text: hibernating\ninsert k after i",
    "use o instead of e in the word pepper": "text: pepper\nreplace e with o",
    "What is Otto spelled backwards?": "text: Otto\nreverse",
    "Which letter comes third in kiwi?": "text: kiwi\nthird letter",
    "Name the last letter of Otto": "text: Otto\nlast letter",
    "Drop the l's from marshmallows, then turn every m into b": "text: marshmallows\ndelete l\nreplace m with b",
    "Does kaleidoscopes have a d in it?": "text: kaleidoscopes\ncontains d",
    "Let the v and the s trade places in elves": "text: elves\nswap v and s",
    "Put an x before every t in fluffiest": "text: fluffiest\ninsert x before t",
    "Give me the letters of zebra, one by one": "text: zebra\nspell",
    'Change "ice" to "snow" in "The ice broke."': "text: The ice broke.\nreplace word ice with snow",
    "Get rid of each r in Puerto Rico": "text: Puerto Rico\ndelete r",
    "In buzzword, write ss for zz": "text: buzzword\nreplace zz with ss",
    "How many letters are there in tongue?": "text: tongue\nlength",
    "Exchange w and u in walrus": "text: walrus\nswap w and u",
    'Leave "ll" out of marshmallows, wherever it is': "text: marshmallows\ndelete ll",
    "Write zebra in capitals": "text: zebra\nupper case",
    "True or false: kiwi has a w.": "text: kiwi\ncontains w",
    'Put "cold" after "the" in "Otto saw the ice."': "text: Otto saw the ice.\ninsert word cold after the",
    "Strip the dots from e.g.": "text: e.g.\ndelete .",
    "Give the first letter of blizzard": "text: blizzard\nfirst letter",
    "How many e's are in elves?": "text: elves\ncount e",
    'Switch "Mia" with "Otto" in "Mia saw Otto."': "text: Mia saw Otto.\nswap word Mia and Otto",
    "I want a 5 behind the p in pepper. Behind all of them, please.": "text: pepper\ninsert 5 after p",
    'Does "We plant pepper." have the word "rains"?': "text: We plant pepper.\ncontains word rains",
    'Take "ripe" out of "A ripe kiwi fell."': "text: A ripe kiwi fell.\ndelete word ripe",
    "Turn each b of zebra into r, and say how many r's that makes": "text: zebra\nreplace b with r\ncount r",
}
READ_REQUEST = [{"request": request, "plan": plan} for request, plan in _PLANS.items()]
