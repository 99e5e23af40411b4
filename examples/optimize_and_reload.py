"""Optimize a program with DSPy, save it and load it again. Usage: python examples/optimize_and_reload.py [MODEL]"""

import sys

import dspy

import tocad

if __name__ == "__main__":
    dspy.configure(lm=tocad.load_lm(*sys.argv[1:]))
    rows = tocad.load_dataset(tasks=["deletion"])["train"].select(range(8))
    train = [dspy.Example(**row).with_inputs("word", "task", "target", "new") for row in rows]

    optimizer = dspy.BootstrapFewShot(metric=tocad.exact_match, max_bootstrapped_demos=2, max_labeled_demos=0)
    optimizer.compile(tocad.ToCAD(), trainset=train).save("optimized.json")

    program = tocad.ToCAD()
    program.load("optimized.json")
    print(program(word="hello", task="deletion", target="l").answer)
