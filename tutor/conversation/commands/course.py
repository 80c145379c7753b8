"""Moving through the course."""

import time
from collections.abc import Sequence

from tutor.conversation import tasks
from tutor.conversation.commands.command import Command, Offers, bare
from tutor.conversation.session import Session
from tutor.core import text_input
from tutor.core.formatting import counted
from tutor.core.replies import (
    Facts,
    Grid,
    Markdown,
    Problem,
    Prose,
    Refusal,
    Reply,
    Suggestion,
    Unparsed,
)
from tutor.course.lesson import Lesson, Task, Trial
from tutor.course.progress import DAY


def neighbour(session: Session, offset: int) -> str | None:
    ids = list(session.course.paths)
    index = ids.index(session.place.visit.lesson) + offset
    return ids[index] if 0 <= index < len(ids) else None


def closing(session: Session, lesson: Lesson) -> Reply:
    passed, _ = session.place.tally(lesson)
    yield Prose(
        f"You finished “{lesson.title}”: {passed} of {len(lesson.tasks)} tasks passed.", "bold"
    )
    if passed < len(lesson.tasks):
        yield Prose("`review` brings back the ones that you missed or skipped.")
    following = neighbour(session, 1)
    yield Prose(
        f"Enter starts the next lesson, {following}." if following else "That was the last lesson."
    )


def present(session: Session) -> Reply:
    place = session.place
    lesson, step, place.shown = place.lesson, place.step, True
    assert lesson
    yield Facts({"lesson": lesson.id, "step": step and step.name})
    if not step:
        yield from closing(session, lesson)
        return
    opening = f"{lesson.title}: " * (place.index == 0)
    yield Prose(f"{opening}{step.title}", "title")
    for part in step.content:
        yield Suggestion(part.command) if isinstance(part, Trial) else Markdown(part)
    if step.task:
        yield from tasks.pose(step.task, done=not place.held)


def enter(session: Session, lesson: Lesson, index: int) -> Reply:
    session.place.go(lesson, index)
    return present(session)


def advance(session: Session) -> Reply:
    place = session.place
    if place.bookmark:
        return review(session)
    if not (lesson := place.lesson):
        if not session.course.paths:
            raise Refusal(
                f"There are no lessons in {session.course.folder}. A lesson is a .md file."
            )
        known = place.visit.lesson in session.course.paths
        return learn(session, place.visit.lesson if known else next(iter(session.course.paths)))
    if place.step:
        return enter(session, lesson, place.index + 1)
    if following := neighbour(session, 1):
        return learn(session, following)
    return iter([Prose("You have reached the end of the course."), Suggestion("review")])


def go_on(session: Session) -> Reply:
    place = session.place
    if place.lesson and not place.shown:
        return present(session)
    if place.held and place.task:
        return tasks.remind(session, place.task)
    return advance(session)


def back(session: Session) -> Reply:
    place = session.place
    if not (lesson := place.lesson):
        raise Refusal("No lesson is open. Enter starts one.", "lessons")
    if place.index:
        return enter(session, lesson, place.index - 1)
    if not place.bookmark and (previous := neighbour(session, -1)):
        lesson = session.course.lesson(previous)
        return enter(session, lesson, len(lesson.steps) - 1)
    return present(session)


def open_task(session: Session) -> Task:
    if task := session.place.task:
        return task
    raise Refusal("There is no task on this step. Enter goes on, or ask in your own words.")


def hint(session: Session) -> Reply:
    task, visit = open_task(session), session.place.visit
    visit.hints = min(visit.hints + 1, len(task.hints))
    session.place.save()
    yield Markdown(f"**Hint {visit.hints} of {len(task.hints)}.** {task.hints[visit.hints - 1]}")
    last = visit.hints == len(task.hints)
    yield Prose("`solution` works it through." if last else "`hint` gives another.", "dim")


def solution(session: Session) -> Reply:
    task = open_task(session)
    if session.place.held:
        session.place.record(task, "shown")
    yield from tasks.solution(task)


def skip(session: Session) -> Reply:
    if session.place.held and session.place.task:
        session.place.record(session.place.task, "skipped")
        yield Prose("Skipped. `review` will bring it back.", "dim")
    yield from advance(session)


def learn(session: Session, text: str) -> Reply:
    ids, place = list(session.course.paths), session.place
    if not text:
        return present(session) if place.lesson else advance(session)
    name, _, where = text.casefold().removeprefix("lesson ").partition(" ")
    if (whole := text_input.key(text).replace("_", "-")) in ids:
        name, where = whole, ""
    if name not in ids and name.isdecimal() and 1 <= int(name[:9]) <= len(ids):
        name = ids[int(name) - 1]
    if name not in ids:
        raise Unparsed(text_input.unknown("lesson", name, ids))
    lesson = session.course.lesson(name)
    steps = [step.name for step in lesson.steps]
    places = {str(i + 1): i for i in range(len(steps))} | {step: i for i, step in enumerate(steps)}
    where = where.removeprefix("step ").replace(" ", "-")
    if where and where not in places:
        raise Refusal(f"{name} has steps 1 to {len(steps)}.", f"learn {name} 1")
    place.bookmark = None
    return enter(session, lesson, places[where] if where else place.last_index(lesson))


def lessons(session: Session) -> Reply:
    readable, faults = session.course.readable()
    ids = list(session.course.paths)
    rows, listed = [["", "lesson", "passed", "skipped", "left", "about"]], []
    for lesson in readable:
        (passed, skipped), total = session.place.tally(lesson), len(lesson.tasks)
        mark = " ›" if lesson.id == session.place.visit.lesson else " ✓" * (0 < passed == total)
        counts = map(str, (passed, skipped, total - passed - skipped))
        rows.append([f"{ids.index(lesson.id) + 1}{mark}", lesson.id, *counts, lesson.title])
        listed.append({"id": lesson.id, "steps": len(lesson.steps), "tasks": total, "done": passed})
    yield Grid(rows)
    yield Prose("`learn LESSON` opens one where you left it; `learn LESSON 1` starts it again.")
    yield from map(Problem, faults)
    yield Facts({"lessons": listed})


def review(session: Session) -> Reply:
    """Missed and skipped tasks first, then those whose interval has run out."""
    place, now = session.place, time.time()
    if not place.bookmark:
        place.reviewed = []
    due, later = [], []
    for lesson_id in session.course.paths:
        known = place.standings(lesson_id)
        for index, step in enumerate(session.course.lesson(lesson_id).steps if known else ()):
            if not step.task or not (standing := known.get(step.task.name)):
                continue
            if standing.due > now:
                later.append(standing.due)
            elif (name := f"{lesson_id}/{step.task.name}") not in place.reviewed:
                due.append((standing.streak > 0, standing.due, name, lesson_id, index))
    if due:
        *_, name, lesson_id, index = min(due)
        place.bookmark = place.bookmark or place.visit
        place.reviewed.append(name)
        yield Prose(f"Review: {counted(len(due), 'task')} to go.", "dim")
        yield from enter(session, session.course.lesson(lesson_id), index)
        return
    days = (
        f" The next comes due in {counted(max(1, round((min(later) - now) / DAY)), 'day')}."
        if later
        else ""
    )
    if not place.bookmark:
        yield Prose(f"Nothing is due for review.{days}")
        return
    place.visit, place.bookmark, place.shown = place.bookmark, None, False
    place.save()
    yield Prose(f"That ends the review.{days} Enter returns to your lesson.")


def complete(session: Session, words: Sequence[str]) -> Offers:
    readable, _ = session.course.readable()
    if len(words) == 1:
        return [(lesson.id, lesson.title) for lesson in readable]
    steps = [s for lesson in readable if [lesson.id] == words[:-1] for s in lesson.steps]
    return [(str(number), step.title) for number, step in enumerate(steps, start=1)]


COMMANDS = (
    bare("next", "go on; Enter does the same", go_on, "continue", "start", "resume"),
    bare("back", "go to the step before", back, "previous"),
    bare("lessons", "list the lessons and your progress", lessons),
    Command(
        "learn [LESSON] [STEP]",
        "open a lesson, or show this step again",
        learn,
        ("learn perceptron", "learn adder 3", "learn"),
        complete,
        aliases=("lesson",),
    ),
    bare("hint", "get a hint; ask again for a stronger one", hint),
    bare("solution", "see the worked solution", solution),
    bare("skip", "leave this task for later", skip),
    bare("review", "redo missed tasks, then older ones", review),
)
