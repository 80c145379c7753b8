"""`show` and `mistakes`."""

from collections.abc import Sequence

from tutor.conversation.commands.command import Command, Offers, in_focus, model_offers
from tutor.conversation.session import Session
from tutor.core import text_input
from tutor.core.formatting import percent, shortened
from tutor.core.replies import Facts, Grid, Prose, Refusal, Reply, Suggestion, Unparsed
from tutor.core.run import Run
from tutor.models.logistic.maths import EXHIBITS
from tutor.models.views import VIEWS, views


def run_and_words(
    session: Session, text: str, known: Sequence[str], example: str
) -> tuple[Run, list[str]]:
    """The run that a line names, or else the one in focus, and the line's other words."""
    words = text.casefold().split()
    for index, word in enumerate(words[:2]):
        if (index == 0 or words[0] in known) and (run := session.lab.named_run(word)):
            return run, words[:index] + words[index + 1 :]
    if words and (words[0] not in known or len(words) > 1):
        word = words[words[0] in known]
        raise Unparsed(text_input.unknown("model or view", word, [*session.lab.names(), *known]))
    return session.lab.current(in_focus(session, example)), words


def show(session: Session, text: str) -> Reply:
    word, _, argument = text.casefold().replace("(", " ").rstrip(")").partition(" ")
    if exhibit := EXHIBITS.get(word):
        if (
            value := exhibit.argument.parse(argument) if argument else exhibit.argument.default
        ) is None:
            raise Refusal(f"`show {word}` takes {exhibit.argument.takes}.", f"show {word} 2")
        yield from exhibit.show(value)
        return
    run, words = run_and_words(session, text, [*VIEWS, *EXHIBITS], "show xor")
    available = views(session.lab.model(run.model), run)
    name = " ".join(words) or next(iter(available))
    if name not in available:
        raise Refusal(text_input.unknown(f"view of {run.name}", name, list(available)))
    session.focus = run.model
    yield from available[name]()
    yield Facts({"model": run.model, "run": run.name})
    if not words:
        yield Prose(f"Other views: {', '.join(list(available)[1:])}.", "dim")


def mistakes(session: Session, text: str) -> Reply:
    run, words = run_and_words(session, text, ["all"], "mistakes iris")
    if words not in ([], ["all"]):
        raise Unparsed(
            "`mistakes` takes a model, and `all` for the long list.", "mistakes iris all"
        )
    score, session.focus = run.score, run.model
    total = score.total + score.held_total
    wrong = total - score.right - score.held_right
    yield Facts({"model": run.model, "run": run.name, "wrong": wrong})
    if not wrong:
        yield Prose(
            f"{run.name} gets all {total:,} of the examples it was scored on right.", "bold"
        )
        return
    held = f", {score.held_total - score.held_right:,} of them held out" * bool(score.held_total)
    yield Prose(f"{run.name} is wrong on {wrong:,} of {total:,} scored examples{held}.", "bold")
    room = 18
    for title, groups in run.groups.items():
        if not words and len(groups) > 9:
            groups = sorted(sorted(groups, key=lambda group: -group[2])[:9])
        if len(run.groups) == 1:
            rows = [
                [name, f"{bad:,} of {size:,}", percent(bad / size)] for name, size, bad in groups
            ]
            yield Grid([[title, "wrong", ""], *rows])
            room -= len(rows) + 2
        else:
            shares = [percent(bad / size) for _, size, bad in groups]
            yield Grid([[title, *(name.strip() for name, _, _ in groups)], ["wrong", *shares]])
            room -= 3
    listed = run.mistakes if words else run.mistakes[:: -(-len(run.mistakes) // min(room, 8))]
    rows = [[shortened(m.given), m.wanted, m.got, "held out" * m.held_out] for m in listed]
    yield Grid([["input", "wanted", "got", ""], *rows])
    if not words and len(listed) < len(run.mistakes):
        yield Suggestion(f"mistakes {run.model} all")
    elif len(listed) < wrong:
        yield Prose(f"These are {len(listed)} of them, spread evenly.", "dim")


def complete(session: Session, words: Sequence[str]) -> Offers:
    if len(words) == 1:
        exhibits = [(name, exhibit.argument.help) for name, exhibit in EXHIBITS.items()]
        return [*model_offers(session, words), *exhibits]
    if len(words) > 2 or not (run := session.lab.named_run(words[0])):
        return ()
    return [(name, VIEWS.get(name, "")) for name in views(session.lab.model(run.model), run)]


SHOW = Command(
    "show [MODEL] [VIEW]",
    "draw data, loss, weights, layers or code",
    show,
    (
        "show iris",
        "show adder code",
        "show logistic surface",
        "show playground units",
        "show sigmoid",
        "show exp 2",
        "show sqrt 2",
    ),
    complete,
    aliases=("plot",),
)
MISTAKES = Command(
    "mistakes [MODEL] [all]",
    "list and group what a model gets wrong",
    mistakes,
    ("mistakes adder", "mistakes iris all"),
    model_offers,
)
