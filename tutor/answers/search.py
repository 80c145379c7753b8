"""Finds the passage of the course that answers a question, or decides that none does."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from tutor.answers import encoder
from tutor.answers.meaning import meanings
from tutor.answers.reference import LONGEST_ANSWER, Passage, entries
from tutor.answers.words import Words
from tutor.core import text_input
from tutor.core.replies import Refusal
from tutor.course.folder import Course
from tutor.course.lesson import Lesson

MOST_WORDS = 40
BY_WORDS = 0.42  # Their part of the score, where meaning has the rest.
CURRENT_LESSON = 0.015
# The least score that counts as an answer.
ENOUGH_WITH_MEANING, ENOUGH_BY_WORDS = 0.46, 0.5
ENOUGH_FOR_A_STEP = 0.25  # In a course with no glossary, a step is the best there is.


def step_passages(lesson: Lesson) -> Iterator[Passage]:
    longest = LONGEST_ANSWER - 100
    for number, step in enumerate(lesson.steps, start=1):
        text, *more = "\n\n".join(p for p in step.content if isinstance(p, str)).split("\n\n")
        while more and len(text) + len(more[0]) < longest:
            text += "\n\n" + more.pop(0)
        if text := text if len(text) <= longest else text[:longest] + "…":
            source, command = (
                f"the lesson {lesson.id}, step {number}",
                f"learn {lesson.id} {number}",
            )
            yield Passage(step.title, text, source, command, lesson=lesson.id)


def best(
    passages: Sequence[Passage], scores: Mapping[int, float], enough: float, lesson: str
) -> Passage | None:
    def favoured(index: int) -> float:
        return scores[index] + CURRENT_LESSON * bool(lesson and passages[index].lesson == lesson)

    index = max((i for i, score in scores.items() if score >= enough), key=favoured, default=None)
    return None if index is None else passages[index]


class Library:
    """An entry stands on its own, so it comes first. A step leans on the steps before it."""

    def __init__(self, course: Course) -> None:
        self.entries: list[Passage] = []
        for path in course.references:
            with suppress(Refusal):  # `check` reports it.
                self.entries += entries(path)
        self.steps = [p for lesson in course.readable()[0] for p in step_passages(lesson)]
        self.entry_words, self.step_words = Words(self.entries), Words(self.steps)
        self.meanings = meanings(self.entries)
        self.real_words = encoder.pieces() if self.meanings else {}

    def find(self, question: str, lesson: str) -> Passage | None:
        question = " ".join(text_input.tidy(question).split()[:MOST_WORDS])[:400]
        mended = self.entry_words.mended(question, self.real_words)
        scores, enough = self.entry_words.scores(mended), ENOUGH_BY_WORDS
        if self.meanings:
            nearness, enough = self.meanings.nearness(mended), ENOUGH_WITH_MEANING
            scores = {
                index: BY_WORDS * scores.get(index, 0) + (1 - BY_WORDS) * near
                for index, near in enumerate(nearness)
            }
        if found := best(self.entries, scores, enough, lesson):
            return found
        scores = self.step_words.scores(self.step_words.mended(question, self.real_words))
        enough = ENOUGH_BY_WORDS if len(self.entries) > len(self.steps) else ENOUGH_FOR_A_STEP
        return best(self.steps, scores, enough, lesson)


_building = threading.Lock()  # The shell builds it in the background, while a question may come.
_built = lru_cache(maxsize=1)(Library)


def library(course: Course) -> Library:
    with _building:
        return _built(course)
