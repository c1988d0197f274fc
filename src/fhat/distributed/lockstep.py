"""Run several fits as if at once, so that one pass over the table answers what each of them asks next.

A model's code simply asks for a sum and waits. Each fit therefore has its own thread to wait in, but only
one of them runs at a time and always in the same order, so there are no races and no two runs differ.
"""

import contextvars
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from fhat.numerics.threads import LONGEST_WAIT

Serve = Callable[[Sequence[Any]], Sequence[Any]]
"""Makes one pass, and returns an answer to each query."""

_here = threading.local()


class _Abandoned(BaseException):
    """Unwinds a fit that is no longer wanted, after Ctrl-C or another's failure."""


class _Fit:
    def __init__(self, function: Callable[[Any], Any], item: Any) -> None:
        self.queries: Sequence[Any] = ()
        self.answers: Sequence[Any] = ()
        self.result: Any = None
        self.failure: BaseException | None = None
        self.done = self.abandoned = False
        self.resumed, self.paused = threading.Semaphore(0), threading.Semaphore(0)
        run = contextvars.copy_context().run  # Dask keeps the current client in the context
        threading.Thread(target=run, args=(self._live, function, item), daemon=True, name="fhat-fit").start()

    def _live(self, function: Callable[[Any], Any], item: Any) -> None:
        _here.fit = self
        try:
            self._await_turn()
            self.result = function(item)
        except BaseException as failure:
            self.failure = failure
        self.done, self.queries = True, ()
        self.paused.release()

    def _await_turn(self) -> None:
        if not self.abandoned:
            self.resumed.acquire()
        if self.abandoned:
            raise _Abandoned

    def ask(self, queries: Sequence[Any]) -> Sequence[Any]:
        self.queries = queries
        self.paused.release()
        self._await_turn()
        return self.answers

    def advance(self) -> None:
        """Let it run until it asks or ends."""
        self.resumed.release()
        while not self.paused.acquire(timeout=LONGEST_WAIT):
            pass
        if self.failure is not None:
            raise self.failure


def ask(serve: Serve, queries: Sequence[Any]) -> Sequence[Any]:
    """The answers, after the next pass."""
    if (fit := getattr(_here, "fit", None)) is not None:
        return fit.ask(queries)
    return serve(queries) if queries else ()


def pause() -> None:
    """From within `together`, give the other fits a turn."""
    _here.fit.ask(())


def together(serve: Serve, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """`function` of each item. Calls may nest, and then all their queries share the outermost's passes."""
    fits = waiting = [_Fit(function, item) for item in items]
    try:
        while True:
            for fit in waiting:
                fit.advance()
            if not (waiting := [fit for fit in waiting if not fit.done]):
                return [fit.result for fit in fits]
            answers = iter(ask(serve, [query for fit in waiting for query in fit.queries]))
            for fit in waiting:
                fit.answers = [next(answers) for _ in fit.queries]
    finally:
        for fit in fits:
            fit.abandoned = True
            fit.resumed.release()
