"""The practice page. The browser keeps only the student's place and unsent text; all else is in the history."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from fhat.errors import InputError
from fhat.lab import layout
from fhat.practice.history import LONGEST_WRITING, History
from fhat.practice.marking import AskAgain
from fhat.practice.memory import RECENT, Memory
from fhat.practice.own_questions import course_with
from fhat.practice.question import Choice
from fhat.practice.tutor import CHECK_EVERY, REASONS, ROUND, Turn, Tutor

LARGEST_BODY = 8 * LONGEST_WRITING
Body = dict[str, Any]
Value = TypeVar("Value")
_STALE = "The lab did not understand that request. Reload the page."


def _field(body: Body, name: str, kind: type[Value]) -> Value:
    if type(value := body.get(name)) is not kind:
        raise InputError(_STALE)
    return value


def _known(items: Mapping[str, Value], body: Body) -> Value:
    if (key := _field(body, "item", str)) not in items:
        raise InputError(_STALE)
    return items[key]


def _name(body: Body, name: str) -> str:
    value = _field(body, name, str)
    if not (value.isascii() and 0 < len(value) <= 64):
        raise InputError(_STALE)
    return value


def _after(body: Body) -> int:
    if not 0 <= (after := _field(body, "after", int)) < 10**9:
        raise InputError(_STALE)
    return after


def _posted(work: Callable[[Body], Body]) -> Route:
    async def endpoint(request: Request) -> Response:
        body = await layout.posted(request, LARGEST_BODY, "That is too long to save. Shorten it.")
        if not isinstance(body, dict):
            raise InputError(_STALE)
        return JSONResponse(await run_in_threadpool(work, body))

    return Route(f"/api/practice/{work.__name__}", endpoint, methods=["POST"])


class PracticePage:
    def __init__(self, data_dir: Path | None, questions: Path | None) -> None:
        self.data_dir = data_dir
        self.course = course_with(questions)

    @cached_property
    def memory(self) -> Memory:
        """Made on first use, so that the lab's other pages write nothing to the disk."""
        return Memory(History(self.data_dir))

    def _tutor(self, body: Body) -> Tutor:
        name = _name(body, "round")
        course = self.course.only(map(str, _field(body, "topics", list)))
        skipped = _field(body, "skipped", int) if "skipped" in body else 0
        return Tutor(course, self.memory, name, int.from_bytes(name.encode()), skipped=skipped)

    def page(self, request: Request) -> Response:
        return layout.render(
            request, "practice.html", course=self.course, recent=RECENT, longest=LONGEST_WRITING
        )

    def history(self, request: Request) -> Response:
        attachment = {"Content-Disposition": 'attachment; filename="practice.json"'}
        return JSONResponse(self.memory.history.to_dict(), headers=attachment)

    def next(self, body: Body) -> Body:
        tutor = self._tutor(body)
        if tutor.finished(ROUND):
            return {"summary": tutor.checkpoint(whole_round=True)}
        tutor.course.needing("skills")
        turn = tutor.next()
        key = turn.question.key
        return {
            "number": turn.number,
            "after": turn.after,
            "item": turn.skill.key,
            "seed": turn.seed,
            "count": max(ROUND, turn.number),
            "results": [answer.correct for answer in tutor.so_far()],
            "topic": self.course.topics[turn.skill.topic],
            "reason": REASONS[turn.reason],
            "skippable": turn.reason == "similar",
            "prompt": turn.question.prompt,
            "table": turn.question.table,
            "curve": turn.question.curve,
            "options": [option.text for option in key.options] if isinstance(key, Choice) else None,
            "rule": None if isinstance(key, Choice) else key.rule,
        }

    def answer(self, body: Body) -> Body:
        tutor, skill, seed = self._tutor(body), _known(self.course.skills, body), _field(body, "seed", int)
        turn = Turn(len(tutor.so_far()) + 1, skill, seed, skill.ask(seed), "", _after(body))
        marked = tutor.answer(turn, _field(body, "typed", str))
        if isinstance(marked, AskAgain):
            return {"again": marked.reason}
        key = turn.question.key
        return {
            "right": marked.right,
            "results": [answer.correct for answer in tutor.so_far()],
            "verdict": marked.verdict,
            "note": marked.note,
            "option": key.right if isinstance(key, Choice) else None,
            "solution": turn.question.solution,
            "reading": skill.reading,
            "page": skill.page and {"address": skill.page, "title": layout.PAGES[skill.page]},
            "checkpoint": tutor.checkpoint() if turn.number % CHECK_EVERY == 0 else [],
        }

    def card(self, body: Body) -> Body:
        """Records how the last card went, if there was one, and gives the next."""
        tutor = self._tutor(body)
        note = ""
        if "knew" in body:
            note = tutor.recall(_known(self.course.cards, body), _field(body, "knew", bool), _after(body))
        if (card := tutor.next_card()) is None:
            return {"note": note}
        shown = {"topic": self.course.topics[card.topic], "front": card.front, "back": card.back}
        return {"note": note, "item": card.key, "after": self.memory.count, **shown}

    def writings(self, body: Body) -> Body:
        return self.memory.history.drafts()

    def write(self, body: Body) -> Body:
        text, seen = _field(body, "text", str), _field(body, "seen", str)
        self.memory.history.write(_name(body, "item"), _name(body, "draft"), text, seen)
        return {}

    def progress(self, body: Body) -> Body:
        if "exam" in body:
            self.memory.history.set_exam(_field(body, "exam", str))
        self.memory.refresh()
        standings = self.memory.progress(self.course, datetime.now(UTC))
        return {"topics": [asdict(standing) for standing in standings], "exam": str(self.memory.exam or "")}

    def routes(self) -> list[Route]:
        posted = (self.next, self.answer, self.card, self.writings, self.write, self.progress)
        return [
            Route("/practice", self.page),
            Route("/api/practice/history", self.history),
            *map(_posted, posted),
        ]
