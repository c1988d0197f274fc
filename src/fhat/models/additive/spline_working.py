"""How smooth curves account for themselves: the size of each term, and a row's sum."""

from typing import TYPE_CHECKING

import numpy as np

from fhat.design.rows import Rows
from fhat.design.schema import Feature, Schema, value_of
from fhat.document import Block, Grid
from fhat.errors import quoted
from fhat.models.additive.spline_terms import Axis, Term, hats_of
from fhat.models.protocol.core import MOST_LINES, MOST_TERMS, Core, Work
from fhat.models.protocol.record import Record
from fhat.models.protocol.scores import last_step
from fhat.plain import figures, percent

if TYPE_CHECKING:
    from fhat.models.additive.spline import Splines


def feature_of(schema: Schema, axis: Axis) -> Feature:
    return (*schema.numbers, *schema.texts)[axis.column]


def _name(schema: Schema, term: Term) -> str:
    return " × ".join(feature_of(schema, axis).name for axis in term.axes)


def largest_first(path: "Splines") -> list[int]:
    return (1 + np.argsort(-path.variances[0, 1:], kind="stable")).tolist()


def _kind(schema: Schema, term: Term) -> str:
    if len(term.axes) == 2:
        return "pair"
    return "levels" if feature_of(schema, term.axes[0]).coded or term.size == 3 else "curve"


def summary(core: "Core[Splines]", record: Record) -> list[Block]:
    path, schema = core.path, core.schema
    total, lines = path.variances[0, 1:].sum() or 1.0, []
    for place in largest_first(path):
        term, share = path.terms_used[place], path.variances[0, place] / total
        df = f"{path.term_df[0, place]:.1f}"
        lines.append([_name(schema, term), _kind(schema, term), df, percent(round(share, 4))])
    what = "class's score" if schema.target.levels else "prediction"
    said = (
        f"Each {what} is a sum of these terms. A term's df is how many parameters it is worth, where a straight line "
        f"is worth {max(len(schema.target.levels) - 1, 1)}. Its share is its part of the terms' variance in training."
    )
    table = Grid(["term", "kind", "df", "share"], lines, words=2).shortened(MOST_TERMS, "more terms")
    used = {feature_of(schema, axis).column for term in path.terms_used for axis in term.axes}
    # Text with too many levels is for trees alone, and was never tried.
    used |= {own.name for own, width in zip(schema.texts, schema.layout.widths, strict=True) if not width}
    blocks: list[Block] = [(said, table)] if lines else []
    if dropped := [name for name in schema.kinds if name not in used]:
        blocks.append(f"Dropped {quoted(dropped)}: no effect could be told from chance.")
    return [*blocks, "There are no tests, because the terms were chosen and smoothed on these same rows."]


def working(core: "Core[Splines]", record: Record, row: Rows, values: np.ndarray) -> Work:
    path, schema = core.path, core.schema
    order = [0, *largest_first(path)]
    terms = [path.terms_used[place] for place in order]
    heights = [path.heights[0, :, path.slots[place]] for place in order]
    effects = np.array(
        [hats_of([term], row).times(own)[:, 0] for term, own in zip(terms, heights, strict=True)]
    )
    names = ["start", *(_name(schema, term) for term in terms[1:])]
    lines = [
        [name, *figures(", ".join(value_of(schema, row, axis.column, 0) for axis in term.axes), own)]
        for name, term, own in zip(names[:MOST_LINES], terms, effects, strict=False)
    ]
    if len(rest := effects[MOST_LINES:]):
        lines.append([f"... {len(rest):,} more", *figures("", rest.sum(axis=0))])
    scores = effects.sum(axis=0)
    lines.append(["sum", *figures("", scores)])
    table = Grid(["term", "value", *(schema.target.levels or ["effect"])], lines, words=2)
    said = "Read each term's effect at this row's value, and add them up. A curve is flat beyond the training range."
    steps = [(said, table), *last_step(schema.target, scores, path.low, path.high)]
    return steps, {"terms": names, "effects": effects, "scores": scores}
