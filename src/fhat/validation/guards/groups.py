"""Rows that belong together, such as a patient's visits, where the user has not said so."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from fhat.design import roles
from fhat.design.problem import numbered
from fhat.design.rows import Rows
from fhat.errors import Keyword, Note, Remedy
from fhat.validation.dataset import UNRELATED, Dataset, Doubt
from fhat.validation.guards.clumps import clumps, may_clump, stand_apart
from fhat.validation.guards.probe import FEWEST_GROUPS, FEWEST_ROWS, Probe, explained, trimmed

IDENTIFIED = 0.9
"""The inputs identify a group if a row's nearest neighbour is this often in it. Ordinary tables reach about 0.7."""
HINTED = 5
"""A dropped column's groups flatter the error only if the inputs hint at them: this many times as often as chance."""
NOTICEABLE, STRONG = 0.1, 0.3
"""Shares of the variance that are due to the groups."""
EVEN = 0.85
"""Groups of such even sizes were laid out by design, so a number that marks them is a name and not an amount."""
UNLIKE = "new rows that are not near copies of the table's"
UNTIED = Note(
    "Many rows are near copies of others, as repeated measurements are. On a cluster fhat cannot keep those "
    f"together, so the error is too good for {UNLIKE}. Name a column that they share in ",
    Keyword("group"),
    ".",
)


@dataclass(frozen=True, eq=False)
class _Column:
    """An input, or a dropped column, whose values are each shared by several rows."""

    name: str
    labels: np.ndarray
    place: int | None
    """Among the inputs, with the numbers first. None for a dropped column."""
    is_number: bool
    """If so, its labels are in the order of its values."""
    counts_up: bool = True
    """Whether its values look like names, or like numbers given out in turn."""

    @property
    def count(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def chance(self) -> float:
        """That two rows drawn at random are in one group."""
        return float((np.bincount(self.labels) ** 2).sum()) / len(self.labels) ** 2

    @property
    def evenness(self) -> float:
        """1 if all its groups are of one size."""
        return 1 / (self.chance * self.count)


def _dropped(data: Dataset) -> list[str]:
    """By the user, and not by a guard."""
    return [name for name in data.dropped if name not in data.problem.excluded]


def _identifiers(data: Dataset) -> list[str]:
    """The columns that are no inputs, whose names show identifiers, and that several rows may share."""
    left_out = [name for name, why in data.problem.excluded.items() if why == roles.IDENTIFIER]
    return [*left_out, *filter(roles.named_as_identifier, _dropped(data))]


def _labelled(data: Dataset, names: list[str]) -> Iterator[tuple[str, np.ndarray]]:
    """Each column's values, numbered from 0. With no names it costs a cluster no pass."""
    return zip(names, map(numbered, data.labels(names) if names else []), strict=True)


def _columns(data: Dataset) -> Iterator[_Column]:
    rows, schema = data.drawn.rows, data.problem.schema
    for place, (feature, codes) in enumerate(zip(schema.texts, rows.codes, strict=True), len(rows.numbers)):
        if len(feature.levels) >= FEWEST_GROUPS:
            yield _Column(feature.name, numbered(codes), place, False)
    head, spans = rows.numbers[:, :64], data.problem.high - data.problem.low + 1
    for place in ((head == np.rint(head)).all(axis=1) & (spans >= FEWEST_GROUPS)).nonzero()[0].tolist():
        if schema.numbers[place].kind == "number":
            labels = numbered(rows.numbers[place])
            yield _Column(
                schema.numbers[place].name, labels, place, True, spans[place] <= 1.5 * (labels.max() + 1)
            )
    for name, labels in _labelled(data, _dropped(data)):
        yield _Column(name, labels, None, False)


def _shared(column: _Column) -> bool:
    sizes = np.bincount(column.labels)
    return (
        len(sizes) >= FEWEST_GROUPS
        and sizes.max() <= sizes.sum() / 5
        and (sizes == 1).sum() <= sizes.sum() / 4
    )


def apart(data: Dataset, name: str) -> Dataset:
    """With this column as the group, and so no longer an input unless the user named it as one."""
    if data.request.features is not None or name in data.dropped:
        return data.grouped(name)
    fewer, excluded = data.posed(replace(data.request, group=name)), {name: roles.IDENTIFIER}
    problem = replace(fewer.problem, notes=data.problem.notes, excluded=data.problem.excluded | excluded)
    return replace(fewer, problem=problem)


def _by(data: Dataset, name: str) -> Dataset:
    said = f'Several rows share each "{name}", so they were taken as a group, and errors are for new values of it.'
    return data.finding(Note(said, UNRELATED), f'a new "{name}"')


def by_identifier(data: Dataset) -> Dataset:
    """Take a column that is named as an identifier as the group. Of several, take the one with the most values."""
    found = {}
    for name, labels in _labelled(data, _identifiers(data)):
        sizes = np.bincount(labels)
        if name in data.dropped:  # its values were never counted, and its gaps make one shared value
            shared = len(sizes) >= roles.FEWEST_IDENTIFIED and len(sizes[sizes > 1]) > 1
        else:  # a draw may hold no two rows of any group, though the whole table does
            shared = sizes.max() > 1 or len(labels) < data.size
        if shared and sizes.max() <= len(labels) / 5:
            found[name] = len(sizes)
    if not found:
        return data
    name = max(sorted(found), key=found.__getitem__)
    return _by(data.grouped(name), name)


def _identified(probe: Probe, column: _Column, labels: np.ndarray) -> bool:
    """One other input can be the same thing in other words, and two numbers can be a formula of the third."""
    others = probe.layout.numbers + len(probe.layout.levels) - 1
    return (
        others >= 2
        # First with the column itself among the inputs: it can only help, and all columns share that search.
        and probe.identified(labels) >= IDENTIFIED
        and (not column.is_number or probe.identified(labels, column.place) >= IDENTIFIED)
        and explained(labels, trimmed(probe.target), column.is_number and others < 3) >= NOTICEABLE
    )


def _told_by_traits(rows: Rows, column: _Column) -> bool:
    """Whether inputs that never change within a group, such as a pig's litter and diet, together identify it.

    Inputs that do change, such as its age, can hide that from the search for a nearest row.
    """
    first = np.unique(column.labels, return_index=True)[1]
    lines = np.vstack([np.nan_to_num(rows.numbers), rows.codes])
    lines = lines[np.arange(len(lines)) != column.place]
    traits = lines[:, first][
        (lines == lines[:, first[column.labels]]).all(axis=1) & (np.ptp(lines, axis=1) > 0)
    ]
    return len(traits) >= 2 and np.unique(traits, axis=1).shape[1] >= IDENTIFIED * column.count


def _may_be_doubted(probe: Probe, column: _Column, labels: np.ndarray) -> bool:
    """A dropped column may be an amount, or the target in other words. So it must look more like a group."""
    if column.place is None:
        return column.evenness > EVEN and probe.identified(labels) >= HINTED * column.chance
    return not column.is_number or column.evenness >= 0.5


def by_likeness(data: Dataset, whole: Probe, may_drop: bool) -> Dataset:
    """Keep rows together if the inputs identify their group, for then a model can learn each group by heart.

    A group that matters and that the inputs do not identify leaves a doubt. Unless `may_drop`, every input stays.
    """
    columns = sorted(filter(_shared, _columns(data)), key=lambda own: (-own.count, own.name))
    if not (clumpy := may_clump(whole)) and not columns:
        return data
    probe, kept, places = whole.without_copies()
    if len(kept) < FEWEST_ROWS:
        return data
    distinct = {own: own.labels if probe is whole else numbered(own.labels[kept]) for own in columns}
    found = clumps(probe) if clumpy else None
    if found is not None and explained(found, trimmed(probe.target)) < NOTICEABLE:
        found = None
    tight = found is not None and probe.identified(found) >= IDENTIFIED and stand_apart(probe, found)
    # A column that is much coarser than the clumps, such as an age, only describes them.
    finest = 0.9 * (found.max() + 1) if found is not None and tight else 0
    for column in columns:
        if column.count >= finest and _identified(probe, column, distinct[column]):
            names_them = (
                may_drop and column.counts_up and (not column.is_number or tight or column.evenness > EVEN)
            )
            return _by(apart(data, column.name) if names_them else data.grouped(column.name), column.name)
    if found is not None and (tied := data.tied(found[places])) is not None:
        if tight:
            said = (
                f"The rows fall into {found.max() + 1:,} sets of near copies, as repeated measurements do. "
                "Each set was taken as a group, and errors are for rows that belong to none."
            )
            return tied.finding(Note(said, UNRELATED), UNLIKE)
        data = data.doubting(Doubt("new rows like the table's (many have near copies in it)", UNLIKE, tied))
    elif tight:
        return data.cautioning(UNTIED)
    shares = {
        own: explained(distinct[own], probe.misses, own.is_number)
        for own in columns
        if _may_be_doubted(probe, own, distinct[own])
    }
    if not shares or shares[column := max(shares, key=shares.__getitem__)] < NOTICEABLE:
        return data
    name = column.name
    if _told_by_traits(whole.rows, column):
        return _by(apart(data, name) if may_drop and column.evenness > EVEN else data.grouped(name), name)
    # A model learns a text input's levels. A number's groups stay in its misses, and so in its tests.
    if column.is_number and shares[column] >= STRONG and not may_drop:
        return _by(data.grouped(name), name)
    remedy = Remedy(" To choose the model for that, give ", Keyword("group", name), ".")
    usual, other = f'more rows with a "{name}" that the table has', f'a new "{name}"'
    return data.doubting(Doubt(usual, other, data.grouped(name), remedy))
