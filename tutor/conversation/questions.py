"""Questions in plain words, which the course answers."""

import re

from tutor.conversation import tasks
from tutor.conversation.session import Session
from tutor.core.replies import Facts, Markdown, Prose, Refusal, Reply, Suggestion

ASKS = re.compile(r"\?|\b(wh|how|vs)", re.IGNORECASE)


def answer(session: Session, line: str, otherwise: Refusal | None) -> Reply:
    from tutor.answers.search import library  # Only a question needs the search and its stemmer.

    place = session.place
    passage = library(session.course).find(line, place.visit.lesson)
    if not passage and otherwise:
        raise otherwise
    if passage:
        yield Prose(passage.title, "bold")
        yield Markdown(passage.text)
        yield Prose(f"From {passage.source.partition(', “')[0]}.", "dim")
        if passage.command:
            yield Suggestion(passage.command)
    else:
        yield Prose("The course doesn't cover that. `lessons` and `help` show what there is.")
    if place.task and place.held and len(line.split()) <= 3 and not ASKS.search(line):
        yield Prose(f"If that was an answer, it wasn't marked. {tasks.HOW[place.task.kind]}", "dim")
    yield Facts({"source": passage and passage.source})
