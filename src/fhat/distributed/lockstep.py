"""Run several fits as if at once, so that one pass over the table answers what each of them asks next.

A model's code simply asks for a sum and waits. Each fit therefore has a thread to be suspended in, but only
one of them runs at a time and always in the same order, so there are no races and no two runs differ.
"""

import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any

Serve = Callable[[Sequence[Any]], Sequence[Any]]
"""Makes one pass, and returns an answer to each question."""

_here = threading.local()


class _Abandoned(BaseException):
    """Unwinds a fit that is no longer wanted, after Ctrl-C or another's failure."""


class _Strand:
    def __init__(self, function: Callable[[Any], Any], item: Any) -> None:
        self.questions: Sequence[Any] = ()
        self.answers: Sequence[Any] = ()
        self.result: Any = None
        self.failure: BaseException | None = None
        self.done = self.abandoned = False
        self.resumed, self.paused = threading.Semaphore(0), threading.Semaphore(0)
        threading.Thread(target=self._live, args=(function, item), daemon=True, name="fhat-fit").start()

    def _live(self, function: Callable[[Any], Any], item: Any) -> None:
        _here.strand = self
        try:
            self._await_turn()
            self.result = function(item)
        except BaseException as failure:
            self.failure = failure
        self.done, self.questions = True, ()
        self.paused.release()

    def _await_turn(self) -> None:
        if not self.abandoned:
            self.resumed.acquire()
        if self.abandoned:
            raise _Abandoned

    def ask(self, questions: Sequence[Any]) -> Sequence[Any]:
        self.questions = questions
        self.paused.release()
        self._await_turn()
        return self.answers

    def advance(self) -> None:
        """Let it run until it asks or ends."""
        self.resumed.release()
        self.paused.acquire()
        if self.failure is not None:
            raise self.failure


def ask(serve: Serve, questions: Sequence[Any]) -> Sequence[Any]:
    """The answers, after the next pass."""
    if (strand := getattr(_here, "strand", None)) is not None:
        return strand.ask(questions)
    return serve(questions) if questions else ()


def pause() -> None:
    """From within `together`, give the other fits a turn."""
    _here.strand.ask(())


def together(serve: Serve, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """`function` of each item. Calls may nest, and then all their questions share the outermost's passes."""
    strands = waiting = [_Strand(function, item) for item in items]
    try:
        while True:
            for strand in waiting:
                strand.advance()
            if not (waiting := [strand for strand in waiting if not strand.done]):
                return [strand.result for strand in strands]
            answers = iter(ask(serve, [question for strand in waiting for question in strand.questions]))
            for strand in waiting:
                strand.answers = [next(answers) for _ in strand.questions]
    finally:
        for strand in strands:
            strand.abandoned = True
            strand.resumed.release()
