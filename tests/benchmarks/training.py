"""Training speed beside the published recipes, and accuracy over seeds."""

import statistics

from tests.benchmarks.measuring import baseline, tutor
from tutor.subjects.columns.data import random_pairs


def cold(line, times=5):
    """The median seconds of a training that is the first thing its process does, and its score."""
    replies = [tutor(f"train {line}")[0] for _ in range(times)]
    score = replies[0]["accuracy"] if replies[0]["held_out"] is None else replies[0]["held_out"]
    return statistics.median(reply["seconds"] for reply in replies), score


def against_the_recipes():
    times = {}
    for line, recipe, target in (
        ("xor", "xor", "40×"),
        ("adder", "adder", "20×, 99.9%"),
        ("seq2seq", "seq2seq", "12×, 99.9%"),
        ("fizzbuzz features=bits", "bits", "50×, 100%"),
    ):
        theirs, their_score = sorted(baseline(recipe) for _ in range(3 if line == "xor" else 1))[
            line == "xor"
        ]
        ours, score = cold(line)
        times[line] = ours
        result = f"{ours:.2f} s, {score:.2%}; recipe {theirs:.1f} s, {their_score:.2%}"
        yield f"`train {line}`", f"**{theirs / ours:.0f}×**: {result}", target
    ours, _ = cold("columns")
    yield "`train columns`", f"{ours:.2f} s, {ours / times['adder']:.2f} of `adder`", "under 0.33"
    for line in ("and", "xor-wired", "logistic", "iris", "fizzbuzz"):
        ours, _ = cold(line)
        yield f"`train {line}`", f"{ours:.2f} s, {ours / times['xor']:.1f} times `xor`", "3 at most"


def over_seeds():
    for line, count, score, least, target in (
        ("xor", 100, "accuracy", 1, "100"),
        ("adder", 20, "held_out", 0.99, "19"),
        ("fizzbuzz features=bits", 20, "held_out", 0.98, "18"),
        ("playground data=spiral hidden=16x16", 20, "held_out", 0.98, ""),
    ):
        runs = tutor(f"train {line} seed=0..{count - 1}")[0]["runs"]
        reached = sum(run[score] >= least for run in runs)
        yield f"`train {line}`, seeds that reach {least:.0%}", f"{reached} of {count}", target
    pairs = [*random_pairs(1000, 1000, seed=100, chains=False), ("9" * 1000, "1")]
    _, *replies = tutor("train columns", *(f"ask {a}+{b}=" for a, b in pairs))
    right = sum(
        r["answer"] == str(int(a) + int(b)) for r, (a, b) in zip(replies, pairs, strict=True)
    )
    yield "`columns` on 1,000 sums of 1,000 digits, and `999…9+1`", f"{right:,} right", "1,001"
