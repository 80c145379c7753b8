"""The lessons taken, with the learner's answers, and every run with its result, as Markdown."""

import re
from collections.abc import Callable, Iterator

from tutor.core.formatting import percent
from tutor.core.run import Summary, run_name
from tutor.course import grading
from tutor.course.folder import Course
from tutor.course.lesson import Task
from tutor.models.model import Model
from tutor.storage.store import Attempt, Store

OUTCOMES = {"corrected": "right", "shown": "saw the solution"}


def verbatim(text: str, block: bool = False) -> str:
    """Inside more backticks than it holds, a learner's text can't turn into Markdown."""
    text = re.sub(r"[\0-\x09\x0b-\x1f\x7f-\x9f]", " ", text)
    fence = "`" * max(3 if block else 1, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"\n\n{fence}python\n{text}\n{fence}\n" if block else f"{fence} {text} {fence}"


def attempt_line(task: Task, attempt: Attempt) -> str:
    line = f"- {OUTCOMES.get(attempt.outcome, attempt.outcome)}"
    if not attempt.answer:
        return line
    picked = sorted(grading.picked(task, attempt.answer) or ()) if task.has_options else []
    meaning = "".join(f" ({task.answers[index].text})" for index in picked)
    return f"{line}: {verbatim(attempt.answer, task.kind == 'code')}{meaning}"


def lines(course: Course, store: Store, model_named: Callable[[str], Model]) -> Iterator[str]:
    yield "# My notes on neural networks"
    for lesson in course.readable()[0]:
        attempts = store.attempts(course.name, lesson.id)
        if attempts:
            yield f"\n## {lesson.title}"
        for step in lesson.steps:
            if step.task and (own := [a for a in attempts if a.task == step.task.name]):
                yield f"\n### {step.title}\n\n{step.task.question}\n"
                yield from (attempt_line(step.task, attempt) for attempt in own)
                if any(attempt.outcome not in ("wrong", "skipped") for attempt in own):
                    yield f"\n{step.task.solution}"
    yield "\n## Runs\n"
    models = {name: model_named(name) for name in store.models()}
    for name, number, saved in store.summaries():
        origin, options, score, _, _, diagnosis = Summary.loads(saved)
        how = verbatim(models[name].command(options)) if origin == "trained" else origin
        held = "" if score.held_out is None else f", {percent(score.held_out)} held out"
        outcome = f" ({diagnosis})" * bool(diagnosis)
        yield f"- {run_name(name, number)}, {how}: {percent(score.accuracy)} right{held}{outcome}"


def notes(course: Course, store: Store, model_named: Callable[[str], Model]) -> str:
    return "\n".join(lines(course, store, model_named)) + "\n"
