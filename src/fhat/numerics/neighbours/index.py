"""Points made ready for many searches, and the choice between the two ways to search them."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fhat.errors import InputError, no_such
from fhat.numerics import threads
from fhat.numerics.neighbours.candidates import Candidates, Search
from fhat.numerics.neighbours.grid import grid_for
from fhat.numerics.neighbours.layout import LEAF, arrange, boxed, read_only, tiled
from fhat.numerics.neighbours.merging import find_copies
from fhat.numerics.neighbours.screen import Screen, sift
from fhat.numerics.neighbours.sorting import room_to_sort
from fhat.numerics.neighbours.tree import STACK, walk
from fhat.numerics.vectors import TILE

METRICS = ("euclidean", "manhattan")
LARGEST = 1e150  # beyond this, a sum of squares could overflow

_MOST = 10**9  # slots are int32
_SMALL = 1000  # so few points are never worth compiling the screen for
_PROBES = 8
_CROWD = 64  # this many missed queries repay the making of another grid
_PIECE = 4e7  # processor cycles in one piece of work


class _Job(NamedTuple):
    queries: np.ndarray
    k: int
    noise: float
    use: Callable[[Candidates], None]


class Index:
    """Exact search over points (n, p): float64, C-order, none beyond LARGEST. Safe to share among threads.

    Identical rows share a slot, unless their `codes` differ. `rows` has the first row in each slot, `counts`
    how many it holds, and `following` leads from each row to the next in its slot. The points are
    not copied, and must not change.
    """

    def __init__(self, points: np.ndarray, metric: str, codes: np.ndarray | None = None) -> None:
        if metric not in METRICS:
            raise no_such("metric", metric, METRICS)
        if len(points) > _MOST:
            raise InputError(f"There are {len(points):,} points. Search at most {_MOST:,} at a time.")
        self.manhattan = metric == "manhattan"
        self._points = points = read_only(_with_a_column(points))
        self._copies = copies = find_copies(points, codes)
        self.rows = np.arange(len(points), dtype=np.int32)
        if copies is not None:
            self.rows = self.rows[copies.first == self.rows]
        arrange(points, self.rows)
        self.counts = self.sums(np.ones(len(points), np.int32))
        self.following = np.full(len(points), -1, np.int32) if copies is None else copies.following
        self._tiles = tiled(points, self.rows)
        self._nodes, self._levels = boxed(self._tiles)
        self._visit_cycles = 60 + 9 * points.shape[1]  # to measure a leaf, or a node's boxes
        self._plans: dict[int, tuple[bool, float]] = {}

    def sums(self, values: np.ndarray) -> np.ndarray:
        """The sum of the rows' values in each slot."""
        if self._copies is not None:
            values = np.bincount(self._copies.first, values).astype(values.dtype)
        return values.take(self.rows)

    def members(self, slots: np.ndarray) -> np.ndarray:
        """The rows in these slots, one slot after another."""
        rows = []
        for row in self.rows[slots].tolist():
            while row >= 0:
                rows.append(row)
                row = self.following[row]
        return np.array(rows, np.int64)

    def search(self, queries: np.ndarray, k: int, noise: float, use: Callable[[Candidates], None]) -> None:
        """Hand every query's candidates to `use`, in pieces, from several threads at once.

        If k is more than the rows there are, every point is a candidate.
        """
        job = _Job(_with_a_column(queries), int(k), float(noise), use)
        rows = np.arange(len(queries), dtype=np.int32)
        screened, cycles = self._plan(job)
        if len(rows) > 4 * LEAF:
            arrange(job.queries, rows)
        if screened:
            rows = self._zoom(job, self._sift(self._screen, job, rows, cycles), cycles)
            cycles *= 16
        while len(rows):
            pieces = _share(rows, cycles, 1)
            rows = np.concatenate(threads.run(lambda piece: self._walk(job, piece), pieces))

    def _plan(self, job: _Job) -> tuple[bool, float]:
        """Whether to screen, and about how many cycles a query takes. Either method gives the same answer.

        The shape alone does not say how well the tree prunes, so it is tried on a few of the queries.
        """
        if job.k in self._plans:
            return self._plans[job.k]
        points, columns, queries = len(self.counts), self._points.shape[1], len(job.queries)
        ranking = 500 + 60 * min(job.k, points)
        if points * max(columns, 50) < 50 * _SMALL or queries < 2 * _PROBES:
            return False, ranking + self._visit_cycles * (points / LEAF if columns > 3 else 10 + job.k / 4)
        screening = points * (columns + 2) / (18 if self.manhattan else 23) + 4 * job.k * columns
        # Where the tree comes close, the screen prunes too, and takes about half of this.
        allowance = int(_PROBES * screening / 2 / self._visit_cycles) if points >= 3 * job.k else 2**62
        probes = np.arange(_PROBES) * queries // _PROBES
        done, visits = self._visit_tree(self._set_out(job, probes), allowance)
        screened = visits > allowance
        self._plans[job.k] = (
            screened,
            ranking + (screening if screened else self._visit_cycles * visits / done),
        )
        return self._plans[job.k]

    def _set_out(self, job: _Job, rows: np.ndarray) -> Search:
        """The search for these queries. Any one of them may need space for every point."""
        points = len(self.counts)
        space = 2 * points + TILE + len(rows) * (min(job.k, points) + 8)
        found = np.empty(len(rows) + 1, np.int64), np.empty(space), np.empty(space, np.int32)
        room, queries = room_to_sort(points), job.queries.take(rows, axis=0)
        return Search(*found, room, self._tiles, self.counts, queries, job.k, job.noise, self.manhattan)

    def _visit_tree(self, search: Search, allowance: int) -> tuple[int, int]:
        return walk(search, self._nodes, self._levels, np.empty(2 * STACK), allowance)

    def _walk(self, job: _Job, rows: np.ndarray) -> np.ndarray:
        """Hands back the rows left over if they take far longer than planned, so Ctrl-C need not wait."""
        allowance = 2 * len(self._tiles) + int(10 * _PIECE / self._visit_cycles)
        while len(rows):
            search = self._set_out(job, rows)
            done, visits = self._visit_tree(search, allowance)
            job.use(search.found(rows[:done]))
            rows, allowance = rows[done:], allowance - visits
            if allowance <= 0:
                break
        return rows

    @cached_property
    def _screen(self) -> Screen | None:
        return self._screen_around(self._points, self.rows)

    def _screen_around(self, values: np.ndarray, rows: np.ndarray) -> Screen | None:
        grid = grid_for(values, rows, self.manhattan)
        return None if grid is None else Screen(self._points, self.rows, self._tiles, grid)

    def _sift(self, screen: Screen | None, job: _Job, rows: np.ndarray, cycles: float) -> np.ndarray:
        """Returns the rows that the screen could not answer."""
        if screen is None:
            return rows

        def work(rows: np.ndarray) -> np.ndarray:
            missed = []
            while len(rows):
                search = self._set_out(job, rows)
                done = sift(search, *screen.prepare(search.queries, job.k))
                found = search.found(rows[:done])
                job.use(found)
                missed.append(found.rows[found.starts[:done] == found.starts[1 : done + 1]])
                rows = rows[done:]
            return np.concatenate(missed)

        return np.concatenate([rows[:0], *threads.run(work, _share(rows, cycles, 64))])

    def _zoom(self, job: _Job, rows: np.ndarray, cycles: float) -> np.ndarray:
        """Give each crowd of missed queries its own grid, as when a code like 999999 splits a table."""
        missed: list[np.ndarray] = []
        while len(rows) > _CROWD and len(missed) < 8:
            gaps = np.abs(job.queries[rows] - job.queries[rows[0]]).max(axis=1)
            near = gaps <= 16 * np.partition(gaps, _CROWD // 2)[_CROWD // 2]
            crowd, rows = rows[near], rows[~near]
            missed.append(self._sift(self._screen_around(job.queries, crowd), job, crowd, cycles))
            if 2 * len(missed[-1]) > len(crowd):
                break
        return np.concatenate([rows, *missed])


def _share(rows: np.ndarray, cycles: float, multiple: int) -> list[np.ndarray]:
    """Pieces of work: eight or more, unless that makes them too brief to be worth handing to a thread."""
    size = min(_PIECE / cycles, max(len(rows) / 8, _PIECE / 10 / cycles))
    size = multiple * int(size / multiple + 1)
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _with_a_column(values: np.ndarray) -> np.ndarray:
    """With no columns every distance is 0, as it is with one constant column."""
    return values if values.shape[1] else np.zeros((len(values), 1))
