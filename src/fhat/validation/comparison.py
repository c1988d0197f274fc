"""From folds and candidates to findings: skip what cannot run, cross-validate the rest, and choose."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from fhat.design.rows import Rows
from fhat.design.schema import Schema
from fhat.errors import InputError, Keyword, Remedy, listing
from fhat.models.protocol.candidate import Candidate
from fhat.models.protocol.path import Path
from fhat.plain import setting
from fhat.validation.blending import blended
from fhat.validation.curves import Curve, Progress
from fhat.validation.effort import race, too_costly
from fhat.validation.findings import Findings
from fhat.validation.guards.drift import SPURIOUS, lead_is_spurious
from fhat.validation.guards.outliers import LONE, lone_blocks
from fhat.validation.intervals import (
    WOBBLE,
    Estimate,
    has_heavy_tail,
    median_miss,
    wobble_of,
)
from fhat.validation.losses import block_loss, reported
from fhat.validation.search import MOST_KEPT
from fhat.validation.selection import Selection, Standing, select
from fhat.validation.splits.folds import Folds
from fhat.validation.stretches import for_next_stretch


def _steady_guess(folds: Folds, baseline: Curve) -> np.ndarray | None:
    """The errors in each block of always picking the table's commonest class, if the folds' guesses do worse.

    Leaving rows out tips evenly matched classes against those very rows. With leave-one-out, guessing can then
    be wrong every time, which says nothing about new rows.
    """
    classes = folds.whole.layout.classes
    if not classes or baseline.cv["error"][0] <= baseline.train["error"][0] + 1e-9:
        return None
    path, sums = baseline.candidate.fit(folds.whole, baseline.values), np.zeros(len(folds.block_sizes))
    loss = partial(block_loss, path, classes)
    for part in folds.each(lambda fold: folds.split(fold)[1].scan(loss), range(folds.count), parallel=False):
        sums[part.span] += part.sums["error"][0]
    return sums


def _some_misses(path: Path, step: int, rows: Rows) -> list[np.ndarray]:
    some = rows[::step]
    return [path.predict(some).values[:, 0, 0] - some.target]


def _misses(folds: Folds, curve: Curve, value: float) -> tuple[np.ndarray, np.ndarray | None]:
    """Held-out misses of a number, and labels for those that may go together."""
    if (held := curve.held_out) is not None:
        return held.fair[:, 0] - held.truth, held.blocks if folds.grouped else None
    train, test = folds.split(folds.count - 1)  # so many rows were scored that some of one fold's are plenty
    job = partial(_some_misses, curve.fit(train, [value], folds.count - 1), 1 + test.size // MOST_KEPT)
    return np.concatenate(test.scan(job)), None


def _errors(
    selection: Selection, curves: Sequence[Curve], folds: Folds, in_time: bool
) -> tuple[Estimate, Estimate | None]:
    """The error of the model in use, and its median miss."""
    used, error, classes = selection.used, selection.error, folds.whole.layout.classes
    curve = next(own for own in curves if own.candidate.key == used.key)
    place = 0 if used.value is None else int(np.argmax(curve.values == used.value))
    if in_time:
        filled = folds.block_sizes > 0
        sums, sizes = curve.sums[reported(classes)][place][filled], folds.block_sizes[filled]
        error = for_next_stretch(error, sums, sizes, bool(classes), curve.held_out)
    if classes:
        return error, None
    misses, together = _misses(folds, curve, curve.values[place])
    exact = error.estimate < 1e-10 * curves[0].cv["mse"][0]
    return replace(error, heavy_tail=not exact and has_heavy_tail(misses)), median_miss(
        misses, together, WOBBLE
    )


def _range_notes(curves: Sequence[Curve], standings: Sequence[Standing]) -> list[str]:
    """For each model whose best value is at an edge, why its range went no further."""
    by_model = {curve.candidate.key: curve for curve in curves}
    notes: list[str] = []
    for standing in standings:
        dial, reached = Keyword(standing.dial or ""), setting(standing.dial, standing.value)
        if by_model[standing.key].at_cap:
            notes.append(
                f"For {standing.title}, {reached} was best, and is as far as the default "
                "search goes on a table of this size."
                + Remedy(" Give other values in ", dial, " to look further.")
            )
        elif by_model[standing.key].outrun:
            notes.append(
                f"Stopped {standing.title} at {reached}. More may score better but cannot "
                "win: even their training error is above the winner's CV error."
                + Remedy(" Give values in ", dial, " to see them.")
            )
    if short := [standing.title for standing in standings if by_model[standing.key].cut_short]:
        notes.append(
            f"To save work, the search stopped early for {listing(short, 4)}. Going on was unlikely to "
            "change the winner." + Remedy(" With ", Keyword("effort", "thorough"), " it goes on.")
        )
    return notes


def contest(
    folds: Folds,
    schema: Schema,
    candidates: Sequence[Candidate],
    *,
    source: str,
    ranked_by: str,
    seed: int,
    progress: Progress,
    in_time: bool,
    named: bool,
    use: str,
) -> Findings:
    """`candidates` starts with the baseline.

    Unless the user `named` the models, one may be left out or stopped to save work.
    """
    running, skipped, classes = [], {}, schema.layout.classes
    for candidate in candidates:
        why = candidate.family.objection(candidate.shape(folds.smallest, schema.layout))
        if not (named or why or use in (candidate.key, candidate.family.name)):
            why = too_costly(candidate, folds)
        if why and candidate.values is None:
            skipped[candidate.key] = why
        else:
            running.append(replace(candidate, seed=seed, ranked_by=ranked_by, bounded=True))
    fitted = [candidate for candidate in running if not candidate.family.combines]
    spared = {own.key for own in fitted if named or use in (own.key, own.family.name)}
    curves, stopped = race(folds, fitted, ranked_by, progress, in_time, spared)
    notes = []
    for candidate in running:
        if candidate.family.combines:
            progress("Blending the models", 0, 0)
            if isinstance(blend := blended(candidate, curves, folds), str):
                skipped[candidate.key] = blend
            else:
                curves.append(blend)
    lone = None if classes or named else lone_blocks(curves, folds.block_sizes)
    if lone is not None and lone.any():
        notes.append(LONE)
    if use in skipped:
        raise InputError(f'The model "{use}" cannot be used here: ', skipped[use], ". Use another.")
    steady = None if in_time else _steady_guess(folds, curves[0])
    wobble = wobble_of(folds.whole.size, schema.layout.width)
    choose = partial(
        select, curves, folds.block_sizes, ranked_by, classes, folds.grouped, seed, steady, use, lone, wobble
    )
    selection = choose()
    leader = next(own for own in curves if own.candidate.key == selection.standings[0].key)
    leads = in_time and not named and leader is not curves[0]
    if doubted := leads and lead_is_spurious(leader.held_out, curves[0].held_out):
        selection = choose(guess=True)
        notes.append(SPURIOUS)
    guessing = curves[0].cv[reported(classes)][0]
    baseline = guessing if steady is None else steady.sum() / curves[0].rows
    if guessing > baseline + 0.02:
        notes.append(
            "The classes are so evenly matched that leaving rows out tips a guess against them, which inflates "
            "guessing's CV error. The baseline and the error on new rows allow for that."
        )
    notes += _range_notes(curves, selection.standings)
    if folds.scored.size < folds.whole.size:
        notes.append(
            f"Scoring every row would take too long, so all models were scored on the same "
            f"{folds.scored.size:,} rows, drawn at random. Each was still fitted on all of its training rows."
        )
    error, median = _errors(selection, curves, folds, in_time)
    return Findings(
        source=source,
        target=schema.target.name,
        classes=schema.target.levels,
        rows=folds.whole.size,
        features=tuple(schema.kinds),
        excluded={},
        skipped=skipped | stopped,
        notes=tuple(notes),
        method=folds.description,
        ranked_by=ranked_by,
        standings=selection.standings,
        used=selection.used,
        lead_is_doubted=doubted,
        paths=tuple(curves),
        error=error,
        median_miss=median,
        test_rows=0,
        baseline=float(baseline),
        beats_baseline=selection.beats_baseline,
        outranks_baseline=selection.outranks_baseline,
        giveaways=(),
        without=None,
    )
