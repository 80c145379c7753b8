"""`export`: a run, a plot or the learner's notes as a file."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from tutor.conversation.commands.arguments import as_path
from tutor.conversation.commands.command import Command, Offers, model_offers
from tutor.conversation.experiment import ready_worker
from tutor.conversation.session import Session
from tutor.core import text_input
from tutor.core.replies import Block, Facts, Plot, Prose, Refusal, Reply, Unparsed
from tutor.core.run import Run
from tutor.exports import files
from tutor.models.model import Model
from tutor.models.views import views

ENDINGS = {
    ".py": "a script that builds and trains it",
    ".keras": "the trained model",
    ".png": "its plot",
    ".svg": "its plot",
    ".csv": "its data",
    ".cpp": "training inside a C++ compiler (logistic)",
}
FORCE = re.compile(r"(^| )(--force|--overwrite|overwrite ?= ?(yes|on|true))(?= |$)", re.IGNORECASE)


def first_plot(blocks: Iterable[Block]) -> Plot | None:
    return next((block for block in blocks if isinstance(block, Plot)), None)


def plot_of(session: Session, run: Run, model: Model) -> Plot:
    """The plot just shown, if it was this run's; or else its data, or its loss."""
    if session.plot and session.plot[0] == run.name:
        return session.plot[1]
    available = views(model, run)
    plot = first_plot(available.get("data", available["loss"])()) or first_plot(available["loss"]())
    assert plot
    return plot


def export_run(session: Session, run: Run, path: Path, force: bool) -> Reply:
    model, ending = session.lab.model(run.model), path.suffix.lower()
    if ending not in ENDINGS:
        example = f"export {run.model} {run.model}.py"
        raise Refusal(f"The path's ending says what to write: {', '.join(ENDINGS)}.", example)
    advice = command = ""
    with files.replacing(path, force) as draft:
        if ending == ".keras":
            files.refuse_existing(path, force)
            worker = yield from ready_worker(session.workers)
            list(worker.do("save", model.blueprint(run.options), run.weights, str(draft)))
            advice = (
                f"Open it with `keras.saving.load_model({path.name!r})`. "
                "The .py export shows how its inputs are encoded."
            )
        elif ending == ".py":
            from tutor.exports.script import script

            draft.write_text(script(model, run), encoding="utf-8")
            advice = "It needs only Keras and NumPy. In your own shell:"
            command = f"python {files.quoted(path)}"
        elif ending == ".cpp":
            from tutor.exports.cpp import compile_command, program

            draft.write_text(program(model, run), encoding="utf-8")
            advice = "The compiler does the training. In your own shell:"
            command = compile_command(path)
        elif ending == ".csv":
            files.write_rows(draft, model.as_table(run.options))
        else:
            from tutor.exports.picture import draw

            draw(plot_of(session, run, model), draft)
    yield Prose(f"Wrote {path} from {run.name}.", "bold")
    yield from [Prose(advice)] * bool(advice)
    yield from [Prose(command, "typed")] * bool(command)


def export(session: Session, text: str) -> Reply:
    text, force = FORCE.subn("", text)
    what, _, where = text.strip().partition(" ")
    what, where = text_input.tidy(what).casefold(), re.sub(r"^\s*(to|as) ", "", where)
    if not what:
        raise Refusal("`export` needs a model, a run, `plot` or `notes`.", "export xor xor.py")
    run = session.lab.named_run(what)
    if not run and what not in ("notes", "plot"):
        raise Unparsed(
            text_input.unknown("model or run", what, [*session.lab.names(), "notes", "plot"])
        )
    usual = {"notes": ".md", "plot": ".png"}.get(what, ".py")
    path = as_path(where or what + usual)
    if run:
        yield from export_run(session, run, path, bool(force))
    elif path.suffix.lower() not in ((".md", ".txt") if what == "notes" else (".png", ".svg")):
        raise Refusal(f"That path needs the ending {usual}.", f"export {what} {what}{usual}")
    else:
        with files.replacing(path, bool(force)) as draft:
            if what == "notes":
                from tutor.exports.notes import notes

                draft.write_text(notes(session.course, session.store, session.lab.model), "utf-8")
            elif session.plot:
                from tutor.exports.picture import draw

                draw(session.plot[1], draft)
            else:
                raise Refusal("No plot has been shown yet.", "show sigmoid")
        yield Prose(f"Wrote {path}.", "bold")
    yield Facts({"path": str(path)})


def complete(session: Session, words: Sequence[str]) -> Offers:
    if len(words) == 1:
        others = [("notes", "your answers and runs"), ("plot", "the last plot shown")]
        return [*model_offers(session, words), *others]
    endings = {".md": "your answers and runs"} if words[0] == "notes" else ENDINGS
    return [(words[0] + ending, what) for ending, what in endings.items() if len(words) == 2]


EXPORT = Command(
    "export WHAT [PATH]",
    "write a model, a plot or your notes to a file",
    export,
    (
        "export xor xor.py",
        "export adder adder.keras",
        "export logistic logistic.cpp",
        "export iris iris.png",
        "export iris flowers.csv",
        "export notes notes.md --force",
    ),
    complete,
    path_after=1,
)
