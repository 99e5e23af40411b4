"""What the page says that its terms mean."""

from tocad.evals.analysis.diagnosis import MISREAD, NO_PLAN

TERMS = {
    "step": {
        MISREAD: "The model's plan would give a wrong answer even if every step were right.",
        NO_PLAN: "The model found no plan for the request, and answered it directly.",
        "split": "The model lists the words of a text.",
        "spell": "The model spells a word, letter by letter. This is the paper's first stage.",
        "rewrite": "The model edits each letter. This is the paper's second stage.",
        "join": "The model joins letters into a word. This is the paper's third stage.",
        "write": "The model writes words as a text.",
        "count": "The model counts items.",
        "find": "The model says which items are the one that is sought.",
        "kind": "The model says what kind of character one is.",
        "compare": "The model says which of two numbers or letters comes first.",
        "look_up": "The model gives an entry of a table, such as Morse.",
        "number": "The model numbers items.",
        "calculate": "The model does one sum.",
        "turn": "The model writes items in the opposite order.",
    },
    "check": {
        "read": "No second reading meant the same.",
        "split": "The words did not give the text back.",
        "spell": "The letters did not give the word back.",
        "rewrite": "Asked in another way, the model edited a letter otherwise.",
        "join": "The word was not spelt back as those letters.",
        "write": "The text was not split back into those words.",
        "count": "A second count differed.",
        "find": "The model's verdicts contradicted each other.",
        "kind": "Asked in another way, the model named another kind.",
        "compare": "The other order did not give the opposite.",
        "look_up": "The entry did not lead back to the item.",
        "number": "The lines did not have the items, or the numbers in order.",
        "calculate": "The opposite sum did not lead back.",
        "turn": "Turning again did not give the items back.",
    },
    "error": {
        "auto-correction": "The answer is a real word instead of the misspelt one that was asked for.",
        "missed occurrence": "Some or all occurrences of the target were left as they were, or a count is too low.",
        "unreadable reply": "No answer could be read from the reply.",
        "other": "The error is of none of the named types.",
    },
    "outcome": {
        "correct": "The answer is exactly the true one.",
        "wrong": "The answer differs from the true one.",
        "unreadable": "The model finished, but no answer could be read.",
        "cut off": "A reply reached the token limit.",
        "filtered": "The server's content filter stopped a prompt or a reply.",
        "failed": "The program or a call raised an error.",
        "aborted": "The server gave up on the reply.",
    },
    "verification": {
        "verified": "The model's own checks held at every step. The answer can still be wrong.",
        "not verified": "A check failed, or a step has none.",
        "not checked": "The program makes no checks.",
    },
}
