"""Greetings, thanks, and lines such as "I'm lost" or "what now"."""

import re

from tutor.conversation import study, tasks
from tutor.conversation.session import Session
from tutor.core.replies import Prose, Reply, Suggestion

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
GREETING = re.compile(r"(hi+|hello|hey+|yo|good (morning|afternoon|evening))( there| tutor)?")
THANKS = re.compile(
    r"(ok(ay)? )?(thanks?( you)?( a lot| so much)?|thx|ty|ok(ay)?|cool|nice|great|wow|got it|i see)"
)
KINDS = {"lost": LOST, "what next": WHAT_NEXT, "greeting": GREETING, "thanks": THANKS}


def kind_of(line: str) -> str | None:
    words = " ".join(re.sub(r"[^\w ]", "", line.casefold()).split())
    return next((kind for kind, pattern in KINDS.items() if pattern.fullmatch(words)), None)


def next_move(session: Session) -> Reply:
    place = session.place
    if place.held and place.shown and place.task:
        yield from tasks.remind(session, place.task)
    elif lesson := place.lesson:
        yield Prose(f"Enter goes on with “{lesson.title}”. `lessons` shows the whole course.")
    else:
        yield Prose("Enter starts the first lesson. Or jump in with a model:")
        yield Suggestion("train xor")


def reply(session: Session, kind: str) -> Reply:
    place = session.place
    if kind == "lost" and place.task and place.shown:
        yield from study.hint(session)
    elif kind == "lost":
        yield from study.present(session) if place.step else next_move(session)
        yield Prose("Which word is in the way? Ask about it, as in `what is a weight`.")
    else:
        if kind == "greeting":
            yield Prose("Hello! Ask me about neural networks in your own words.")
        elif kind == "thanks":
            yield Prose("Good.")
        yield from next_move(session)
