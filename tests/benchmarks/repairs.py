"""`fix` on spoiled and on healthy runs of the built-in models."""

import statistics

from tests.learner import Learner

# Each sound run, with ways to spoil it.
TUNED_ON = {
    "xor": [
        "lr=100",
        "lr=1e-6",
        "steps=2",
        "hidden=0",
        "activation=linear",
        "init=zeros",
        "l2=1",
        "hidden=64x64x64x64x64x64",
        "init=zeros lr=1e-5",
        "dropout=0.9 optimizer=sgd",
    ],
    "logistic": ["lr=100", "lr=0.0001", "steps=3"],
    "playground": [
        "hidden=1",
        "lr=30",
        "l2=0.1",
        "activation=relu lr=3",
        "steps=10 l1=1",
        "dropout=0.95",
        "hidden=0 lr=1e-7",
    ],
    "playground data=spiral hidden=16x16": [
        "hidden=2",
        "hidden=16x16 activation=sigmoid lr=0.0001",
    ],
    "iris target=versicolor hidden=8": ["hidden=0", "hidden=8 lr=50"],
    "fizzbuzz": ["steps=2", "optimizer=sgd"],
    "columns": ["lr=0.0001", "units=1"],
}
NOT_TUNED_ON = {
    "and": ["steps=1", "lr=1e-7"],
    "xor seed=7": [
        "hidden=1",
        "activation=relu lr=20",
        "init=ones",
        "l2=0.3 steps=5",
        "optimizer=sgd lr=0.001",
        "hidden=0 activation=linear lr=1e-4",
        "epochs=1 batch=1",
    ],
    "logistic loss=squared": ["l2=5", "lr=1000", "epochs=1"],
    "iris": ["lr=1e-6", "l2=10 steps=2"],
    "iris target=all features=all": ["lr=200", "epochs=0.5", "l2=3"],
    "playground data=xor": [
        "activation=linear",
        "init=zeros dropout=0.5",
        "optimizer=momentum lr=500",
        "hidden=1 l1=0.5 steps=20",
    ],
    "playground data=plane": ["lr=1000", "l1=2", "steps=1"],
    "playground data=bumps hidden=16x16": ["hidden=2", "hidden=16x16 l2=0.05"],
    "playground data=blobs": ["lr=1e-8 init=zeros"],
    "fizzbuzz seed=2": ["l2=1", "lr=1e-9 steps=5"],
    "columns digits=3": ["dropout=0.95", "lr=5", "steps=10"],
    "adder": ["steps=100", "lr=0.00001"],
}
HEALTHY = [
    "playground noise=0.3",
    "iris target=virginica",
    "xor hidden=4",
    "playground data=circle noise=0.15 hidden=6",
]


def score(reply):
    return reply["accuracy"] if reply["held_out"] is None else reply["held_out"]


def spoiled(sound, options):
    """The sound line, less the options that the spoiling sets."""
    names = [word.partition("=")[0] for word in options.split()]
    return " ".join([*(w for w in sound.split() if w.partition("=")[0] not in names), options])


def repairs(report=lambda line, reply: None):
    learner, seconds, changed = Learner(None), [], []
    for title, cases in (("tuned on", TUNED_ON), ("not tuned on", NOT_TUNED_ON)):
        cured = []
        for sound, ways in cases.items():
            reference = score(learner.does(f"train {sound}"))
            changed.append(bool(learner.does("fix")["changes"]))
            for options in ways:
                reply = learner.does(f"train {spoiled(sound, options)}", "fix")
                cured.append(score(reply) >= reference - 0.05)
                seconds.append(reply["seconds"])
                report(f"{sound} | {options} | {reference:.2f} {cured[-1]}", reply)
        yield (
            f"spoiled runs repaired to within 5 points, {title}",
            f"{sum(cured)} of {len(cured)}",
            "90%",
        )
    for line in HEALTHY:
        changed.append(bool((reply := learner.does(f"train {line}", "fix"))["changes"]))
        report(line, reply)
    yield "healthy runs changed", f"{sum(changed)} of {len(changed)}", "0"
    result = f"median {statistics.median(seconds):.1f} s; longest {max(seconds):.0f} s"
    yield "`fix` on the spoiled runs", result, "5 s; 30 s"
    learner.session.workers.close()
