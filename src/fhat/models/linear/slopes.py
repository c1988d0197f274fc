"""What a linear model with a dial says of its slopes: which inputs it kept, and how the slopes move with the dial."""

import numpy as np

from fhat.design.sample import Sample
from fhat.document import Block
from fhat.errors import counted, quoted
from fhat.models import registry
from fhat.models.linear.affine import Affine
from fhat.models.protocol.candidate import Candidate
from fhat.models.protocol.core import Core
from fhat.models.protocol.drawings import Lines
from fhat.models.protocol.record import Record

MOST_NAMED = 20


def inputs_kept(core: Core[Affine], record: Record) -> list[Block]:
    schema, used = core.schema, (core.path.slopes[:, 0] != 0).any(axis=0)
    widths = (1,) * schema.layout.numbers + schema.layout.widths
    owners = np.repeat([feature.column for feature in (*schema.numbers, *schema.texts)], widths)
    chosen, total = set(owners[used]), len(schema.kinds)
    kept = [name for name in schema.kinds if name in chosen]
    if not kept:
        return ["It keeps no input, so it predicts the same for every row."]
    if len(kept) == total:
        return ["It keeps every input."]
    return [f"It keeps {len(kept):,} of the {counted(total, 'input')}: {quoted(kept, MOST_NAMED)}."]


def coefficient_path(core: Core[Affine], train: Sample) -> list[Lines]:
    """Along the dial's default range. With several classes, each has a panel."""
    family, chosen = registry.family(core.fitted.name), float(core.path.values[0])
    candidate, dial = Candidate(family, None, dict(core.fitted.options)), family.dial
    assert dial is not None
    ladder = candidate.ladder(train.size, train.layout, train)
    values = sorted({*ladder.rungs[ladder.start], chosen} - {0.0})
    path = candidate.fit(train, values)
    assert isinstance(path, Affine)
    weight, levels = path.recipe.weight, core.schema.target.levels
    slopes = path.slopes / np.where(weight > 0, weight, 1.0)
    titles = [f'standardised slope for "{level}"' for level in levels] or ["standardised slope"]
    if len(levels) == 2:
        slopes, titles = slopes[1:] - slopes[0], titles[1:]
    shown = np.flatnonzero(slopes.any(axis=(0, 1)))
    columns = core.columns
    names = [columns[place] for place in shown]
    return [
        Lines(dial.name, title, path.values, own[:, shown], names, log=not dial.whole, marked=chosen or None)
        for title, own in zip(titles, slopes, strict=True)
        if names
    ]
