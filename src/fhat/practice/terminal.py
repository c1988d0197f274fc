"""Practice in a terminal: a round of questions, flashcards, explanations, and progress."""

import threading
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from uuid import uuid4

import typer

from fhat.errors import Keyword, counted, worded
from fhat.practice.console import grid, hear, say, take_down
from fhat.practice.course import Course
from fhat.practice.history import History
from fhat.practice.marking import GIVE_UP, Mark
from fhat.practice.memory import RECENT, Memory
from fhat.practice.question import Choice
from fhat.practice.tutor import CHECK_EVERY, REASONS, Turn, Tutor

SKIP = ("s", "skip")


def _next(tutor: Tutor) -> Turn:
    """The models are compiled on first use, and that pause should not look like a hang."""
    words = "Working out the question. The very first calculations take longer."
    notice = threading.Timer(1.5, typer.secho, [words], {"dim": True, "err": True})
    notice.start()
    try:
        return tutor.next()
    finally:
        notice.cancel()


def _pose(turn: Turn, course: Course) -> None:
    question = turn.question
    say()
    heading = [f"Question {turn.number}", course.topics[turn.skill.topic], REASONS[turn.reason]]
    say(" · ".join(filter(None, heading)), fg="cyan", bold=True)
    say(question.prompt)
    if question.table:
        say()
        grid(question.table)
    say()
    if isinstance(question.key, Choice):
        for index in range(len(question.key.options)):
            label, text = question.key.labelled(index).split(" ", 1)
            say(text, f"  {label} ")
    else:
        say(question.key.rule, dim=True)
    if turn.reason == "similar":
        say("Or type s to skip this one and move on.", dim=True)


def _marked(tutor: Tutor, turn: Turn) -> Mark | None:
    """None if the student skips it."""
    while True:
        typed = hear()
        if turn.reason == "similar" and typed.casefold() in SKIP:
            return None
        if isinstance(marked := tutor.answer(turn, typed), Mark):
            return marked
        say(f"{marked.reason} This does not count against you.")


def _explain(turn: Turn, marked: Mark) -> None:
    say(marked.verdict, fg="green" if marked.right else "yellow", bold=True)
    if marked.note:
        say(marked.note)
    for number, step in enumerate(turn.question.steps, 1):
        say(step, f"  {number}. ")
    say(turn.question.solution[-1], "  ", bold=True)
    further = [
        turn.skill.reading and f"Read {turn.skill.reading}.",
        turn.skill.page and f"Try the page {turn.skill.page} in `fhat lab`.",
    ]
    if any(further):
        say(" ".join(filter(None, further)), "  ", dim=True)


def _take_stock(tutor: Tutor, whole_round: bool = False) -> None:
    score, *rest = tutor.checkpoint(whole_round)
    say()
    say(score, bold=True)
    for line in rest:
        say(line, "  ")


def run_round(tutor: Tutor, count: int) -> None:
    say(f"{counted(count, 'question')}. Type {GIVE_UP} if you do not know, and q to stop.", dim=True)
    with suppress(EOFError):
        while not tutor.finished(count):
            turn = _next(tutor)
            _pose(turn, tutor.course)
            if (marked := _marked(tutor, turn)) is None:
                tutor = replace(tutor, skipped=turn.number)
                continue
            _explain(turn, marked)
            if turn.number % CHECK_EVERY == 0 and not tutor.finished(count):
                _take_stock(tutor)
    if tutor.so_far():
        _take_stock(tutor, whole_round=True)
    say()
    say("Every answer is saved. See how each topic stands with: fhat practice --progress", dim=True)


def run_cards(tutor: Tutor, count: int) -> None:
    say("Think of the answer, then press Enter to turn the card. Type q to stop.", dim=True)
    with suppress(EOFError):
        for number in range(1, count + 1):
            if (card := tutor.next_card()) is None:
                say("No more cards are due.")
                return
            say()
            say(f"Card {number} · {tutor.course.topics[card.topic]}", fg="cyan", bold=True)
            say(card.front, bold=True)
            hear()
            say(card.back, "  ")
            while (knew := hear("Did you know it? (y/n) ").casefold()) not in ("y", "yes", "n", "no"):
                pass
            if remark := tutor.recall(card, knew.startswith("y"), tutor.memory.count):
                say(remark)


def run_explanations(course: Course, history: History, count: int) -> None:
    written = history.writings()
    unwritten_first = sorted(course.explanations.values(), key=lambda task: bool(written.get(task.key)))
    with suppress(EOFError):
        for task in unwritten_first[:count]:
            say()
            say(f"In your own words · {course.topics[task.topic]}", fg="cyan", bold=True)
            say(task.prompt)
            lines = history.writings().get(task.key, "").splitlines()  # the lab may have added to it
            if lines:
                say("\n".join(lines), "| ")
                if hear("Press Enter to add to this, or type new to start again: ").casefold() == "new":
                    lines = []
            say("This is saved as you type, and is not marked. End with an empty line.", dim=True)
            take_down(lines, partial(history.write, task.key, uuid4().hex))
            if hear("Type e for an example answer, Enter to go on, or q to stop: ").casefold() == "e":
                say(task.example, "  ")
                say("Check your own answer. A good one:", bold=True)
                for point in task.checklist:
                    say(point, "  [ ] ")


def show_progress(course: Course, memory: Memory) -> None:
    memory.refresh()
    rows = [
        [
            row.title,
            row.topic,
            f"{row.tried}/{row.skills}",
            f"{row.right}/{row.recent}" if row.recent else "",
            str(row.due),
            str(row.cards_due),
            row.verdict,
        ]
        for row in memory.progress(course, datetime.now(UTC))
    ]
    grid([["topic", worded(Keyword("topics")), "tried", "right", "due", "cards", "standing"], *rows])
    say()
    legend = (
        f"tried: skills met. right: of your last {RECENT} answers at most. due, cards: waiting for review."
    )
    say(legend, dim=True)
    if memory.exam:
        say(f"Exam: {memory.exam}.")
    say(f"History: {memory.history.path}", dim=True)
