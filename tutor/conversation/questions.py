"""Lines in plain words: small talk, and questions for the course to answer."""

import re

from tutor.conversation import tasks
from tutor.conversation.commands.course import hint, present
from tutor.conversation.session import Session
from tutor.core.replies import Facts, Markdown, Prose, Refusal, Reply, Suggestion

LOST = re.compile(
    r"(i |im |i am )?(still |really |so |just |totally )*"
    r"((dont|do not|cant) (get|understand|know|follow)"
    r"( it| this| that)?( at all)?|stuck|lost|confused|have no idea|no idea|no clue|idk|dunno|huh|"
    r"what|help me|(need|give me|can i (have|get)) (a hint|help|a clue)|"
    r"this is (too )?(hard|confusing))"
    r"( please)?"
)
WHAT_NEXT = re.compile(
    r"(ok |so )?(whats? (is )?(next|now)|now what|"
    r"what (do|should|can) i (do|try|learn)( now| next)?|"
    r"where (am i|was i|do i (start|begin))|how do i (start|begin|continue|go on))"
)
ASKS = re.compile(r"\?|\b(wh|how|vs)", re.IGNORECASE)
GREETING = re.compile(r"(hi+|hello|hey+|yo|good (morning|afternoon|evening))( there| tutor)?")
THANKS = re.compile(
    r"(ok(ay)? )?(thanks?( you)?( a lot| so much)?|thx|ty|ok(ay)?|cool|nice|great|wow|got it|i see)"
)


def next_move(session: Session) -> Reply:
    place = session.place
    if place.held and place.shown and place.task:
        yield from tasks.remind(session, place.task)
    elif lesson := place.lesson:
        yield Prose(f"Enter goes on with “{lesson.title}”. `lessons` shows the whole course.")
    else:
        yield Prose("Enter starts the first lesson. Or jump in with a model:")
        yield Suggestion("train xor")


def small_talk(session: Session, line: str) -> Reply | None:
    words = " ".join(re.sub(r"[^\w ]", "", line.casefold()).split())
    if LOST.fullmatch(words):
        if session.place.task and session.place.shown:
            return hint(session)
        advice = Prose("Which word is in the way? Ask about it, as in `what is a weight`.")
        return iter([*(present(session) if session.place.step else next_move(session)), advice])
    if WHAT_NEXT.fullmatch(words):
        return next_move(session)
    if GREETING.fullmatch(words):
        return iter(
            [Prose("Hello! Ask me about neural networks in your own words."), *next_move(session)]
        )
    return iter([Prose("Good."), *next_move(session)]) if THANKS.fullmatch(words) else None


def answer(session: Session, line: str, otherwise: Refusal | None) -> Reply:
    from tutor.answers.search import library

    place = session.place
    passage = library(session.course).find(line, place.visit.lesson)
    if not passage and otherwise:
        raise otherwise
    if passage:
        yield Prose(passage.title, "bold")
        yield Markdown(passage.text)
        yield Prose(f"From {passage.source.partition(', “')[0]}.", "dim")
        yield from [Suggestion(passage.command)] * bool(passage.command)
    else:
        yield Prose("The course doesn't cover that. `lessons` and `help` show what there is.")
    if place.task and place.held and len(line.split()) <= 3 and not ASKS.search(line):
        yield Prose(f"If that was an answer, it wasn't marked. {tasks.HOW[place.task.kind]}", "dim")
    yield Facts({"source": passage and passage.source})
