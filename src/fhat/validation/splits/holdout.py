"""Rows kept apart from the choice of model, and scored once after it."""

from dataclasses import dataclass, replace

import numpy as np

from fhat.design.problem import Problem, Request
from fhat.design.rows import Rows, joined
from fhat.design.schema import Schema, refuse_extremes
from fhat.errors import InputError, Keyword, Note, Remedy, counted, quoted
from fhat.models.protocol.fitted import predict
from fhat.models.protocol.path import Path
from fhat.tables.columns.levels import GAP, as_text, recode
from fhat.tables.columns.refusals import check_percentages
from fhat.tables.table import Table
from fhat.validation.findings import Findings
from fhat.validation.intervals import chance_margin, estimate, has_heavy_tail, median_miss
from fhat.validation.splits.duplicates import copies
from fhat.validation.splits.keys import keys_of
from fhat.validation.splits.order import Shuffled
from fhat.validation.splits.plan import FEWEST_ROWS, hold_out, runs_of_time


@dataclass(frozen=True, eq=False)
class Trial:
    train: Problem
    test: Rows
    together: np.ndarray | None
    """Labels for test rows that may err together, or None if all are independent."""
    notes: tuple[str, ...]


def kept_back(problem: Problem, shuffled: Shuffled, share: float) -> Trial:
    train, test = hold_out(problem, shuffled, share)
    together = None if shuffled.unit is None else shuffled.unit[test]
    if together is None and problem.times is not None:
        together = runs_of_time(problem.times[test])
    note = (
        f"Kept back {counted(len(test), 'row')} to score the winner, and chose it on {len(train):,} others. "
        "It was then fitted again on all rows."
    )
    return Trial(problem.subset(train), problem.rows[test], together, (note,))


def _answers(test: Table, schema: Schema) -> tuple[np.ndarray, np.ndarray]:
    """The test table's target, with a class that training lacks as a negative code, and the rows that have one."""
    column = test.column(schema.target.name)
    if schema.layout.classes:
        values = recode(column, schema.target.levels)
        return values, np.flatnonzero(values != GAP)
    refuse_extremes(test, [column.name], np.fmax.reduce(np.abs(column.values), keepdims=True, initial=0))
    return column.values.astype(np.float64), np.flatnonzero(~column.gaps())


def _copied(problem: Problem, test: Rows) -> np.ndarray:
    """Which training rows are in the test rows too, more than by chance."""
    both = joined([problem.rows, test])
    lowest = both.target.min() if problem.schema.layout.classes else 0
    both = replace(both, codes=both.codes + 2, target=both.target - lowest)
    low, high = np.fmin.reduce(both.numbers, axis=1), np.fmax.reduce(both.numbers, axis=1)
    keys = keys_of(replace(problem, rows=both, low=low, high=high, groups=None, times=None), 0)
    if (labels := copies(both, keys.record, keys.shuffle)) is None:
        return np.zeros(len(problem.rows), bool)
    return np.isin(labels[: len(problem.rows)], labels[len(problem.rows) :])


def apart(problem: Problem, table: Table, test: Table, request: Request) -> Trial:
    """A separate test table. Training rows that would give its answers away sit out until it is scored."""
    target, (values, used) = problem.schema.target, _answers(test, problem.schema)
    if not len(used):
        raise InputError(f'No test row has a value for "{target.name}". Give rows with answers.')
    check_percentages(test, problem.habits, problem.schema.number_names, problem.high)
    rows, notes = replace(problem.schema.rows(test), target=values)[used], []
    if len(used) < test.rows:
        notes.append(f"Left out {counted(test.rows - len(used), 'test row')} with no value for the target.")
    if problem.schema.layout.classes and (unknown := int((rows.target < 0).sum())):
        if unknown == len(rows):
            raise InputError(
                f"No class in {test.source} is one that training has. It has "
                f"{quoted(as_text(test.column(target.name)).levels)}, and training has {quoted(target.levels)}. "
                "Spell them alike in both tables."
            )
        notes.append(f"{counted(unknown, 'test row')} had a class that training lacks, and counted as wrong.")
    leaking, together = np.zeros(len(problem.rows), bool), None
    if request.time is not None and problem.times is not None:
        times = test.column(request.time).values[used]
        if not (times > problem.times.max()).all():
            raise InputError(
                Note(
                    "With ",
                    Keyword("time", request.time),
                    ", every test row must be later than every training row, ",
                ),
                "and some are not. Split the rows by time",
                Remedy(", or use ", Keyword("holdout"), " in place of ", Keyword("test")),
                ".",
            )
        together = runs_of_time(times)
    else:
        leaking = _copied(problem, rows)
    if request.group is not None:
        theirs = as_text(test.column(request.group))
        together, mine = theirs.values[used], recode(table.column(request.group), theirs.levels)
        leaking |= np.isin(mine if problem.positions is None else mine[problem.positions], together)
    if not leaking.any():
        return Trial(problem, rows, together, tuple(notes))
    what = "a copy or a row of its group" if request.group else "a copy"
    if (~leaking).sum() < FEWEST_ROWS:
        raise InputError(
            f"Nearly every training row has {what} in the test table, so it cannot test anything. "
            "Give rows that the model has not seen, or leave out ",
            Keyword("test", bare=True),
            ".",
        )
    notes.append(
        f"{counted(int(leaking.sum()), 'training row')} had {what} in the test table. The winner was chosen and "
        "scored without those, and then fitted again on all rows."
    )
    return Trial(problem.subset(np.flatnonzero(~leaking)), rows, together, tuple(notes))


def tested(findings: Findings, trial: Trial, winner: Path, baseline: Path) -> Findings:
    """The findings, with the error measured on the trial's test rows."""
    schema, target = trial.train.schema, trial.test.target

    def misses(path: Path) -> np.ndarray:
        values, choice = predict(path, trial.test, schema)
        return (choice != target) * 1.0 if schema.layout.classes else values[:, 0] - target

    missed, guessed, is_rate = misses(winner), misses(baseline) ** 2, bool(schema.layout.classes)
    gains, error = guessed - missed**2, estimate(missed**2, is_rate, trial.together)
    margin = chance_margin(gains, trial.together)
    heavy = not is_rate and error.estimate > 1e-10 * guessed.mean() and has_heavy_tail(missed)
    return replace(
        findings,
        error=replace(error, heavy_tail=bool(heavy)),
        median_miss=None if is_rate else median_miss(missed, trial.together),
        worse_than_guessing=bool(gains.mean() < -margin),
        test_rows=len(target),
        baseline=float(guessed.mean()),
        beats_baseline=bool(gains.mean() > margin),
        notes=(*trial.notes, *findings.notes),
    )
