"""A text column's levels: which words are one level, and which are no level at all."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fhat.errors import Keyword, Note
from fhat.tables.columns.cells import Written, encoded
from fhat.tables.columns.levels import coded, level_key, means_missing
from fhat.tables.columns.spellings import TRUTHS, may_be_measured
from fhat.tables.table import CROWD, Column, tidied
from fhat.tables.wording import named

if TYPE_CHECKING:
    import polars as pl

_ANSWERS = {*TRUTHS, "male", "female", "m"}
_CODE = re.compile("[A-Z]{2,5}")


def categories(
    name: str, written: Written, writes_na: Callable[[], bool]
) -> tuple[Column, dict[str, int], list[str]]:
    """The column, how often each word was taken for a gap, and notes with {} for the column's name."""
    if len(written.words) > CROWD:
        return coded(name, written.words, written.codes), {}, []
    words = [tidied(word) for word in written.words]
    notes: list[str] = []
    spelt: dict[str, list[str]] = {}
    for word in dict.fromkeys(words):
        spelt.setdefault(level_key(word), []).append(word)
    na = "NA" in words and _na_is_missing(words, writes_na)
    if "NA" in words and not na:
        kept = 'Kept "NA" in {} as a level. If it means a missing value, add '
        notes.append(Note(kept, Keyword("missing_words", ["NA"]), "."))
    gaps = {word for word in words if means_missing(word, also=("NA",) if na else ())}
    counts = dict.fromkeys(words, 0)
    if gaps or len(spelt) < len(counts):
        for word, count in zip(words, np.bincount(written.codes + 1)[1:].tolist(), strict=False):
            counts[word] += count
    missed = {word: counts[word] for word in gaps if counts[word]}

    level = {word: "" if word in gaps else word for word in counts}
    keys = {key for key, group in spelt.items() if key and not gaps.issuperset(group)}
    if keys and keys <= {"true", "false"}:
        truths = [level_key(level[word]).capitalize() for word in words]
        return coded(name, truths, written.codes, "boolean"), missed, notes
    respelt: list[str] = []
    for key in sorted(keys):
        group = sorted(set(spelt[key]) - gaps)
        if len(group) > 1 and len(keys) > 1 and not _case_matters(group):
            commonest = max(group, key=counts.__getitem__)
            level |= dict.fromkeys(group, commonest)
            respelt += [word for word in group if word != commonest]
    if respelt:
        chosen = dict.fromkeys(level[word] for word in respelt)
        notes.append(f"In {{}}, read {named(respelt)} as {named(chosen)}.")
    return coded(name, [level[word] for word in words], written.codes), missed, notes


def _case_matters(group: list[str]) -> bool:
    """McDonald and MCDONALD are one name, but aB3x and Ab3X are two codes, and AA, Aa and aa are genotypes."""
    if len(group[0]) == 2 and len(set(group[0].lower())) == 1:
        return True
    usual = (str.lower, str.upper, str.title, str.capitalize)
    return len({word.replace("’", "'") for word in group if all(case(word) != word for case in usual)}) > 1


def _na_is_missing(words: list[str], writes_na: Callable[[], bool]) -> bool:
    """Beside EU or APAC it is a region. Beside yes and no it is a gap. Elsewhere the other columns tell."""
    others = [word for word in words if word and word != "NA" and not means_missing(word)]
    if all(word.lower() in _ANSWERS for word in others):
        return True
    return 2 * sum(_CODE.fullmatch(word) is not None for word in others) < len(others) and writes_na()


def are_identifiers(series: "pl.Series") -> bool:
    if len(series) <= CROWD or series.head(200).n_unique() < 100:
        return False
    spread = series.gather_every(len(series) // 500).drop_nulls().to_list()
    return series.head(2 * CROWD).drop_nulls().n_unique() > CROWD + 1 and not may_be_measured(spread)


class Identifiers(Column):
    """Text with a value for nearly every row. Sorting it would take longer than reading the whole file, and it is
    usually just left out, so its levels and values are worked out when first asked for."""

    _series: "pl.Series"

    def __init__(self, name: str, series: "pl.Series") -> None:
        vars(self).update(name=name, kind="text", _series=series)

    @cached_property
    def _sorted(self) -> Column:
        written = encoded(self._series)
        return coded(self.name, written.words, written.codes)

    @property
    def values(self) -> np.ndarray:
        return self._sorted.values

    @property
    def levels(self) -> tuple[str, ...]:
        return self._sorted.levels

    def gaps(self) -> np.ndarray:
        return (self._series.str.len_bytes().fill_null(0) == 0).to_numpy()

    def occurring(self, used: np.ndarray | None = None) -> tuple[Sequence[str], int]:
        series = self._series if used is None else self._series.gather(used)
        there: Any = series.filter(series != "")
        words = there.unique()
        return (words if len(words) > CROWD else sorted(words)), len(series) - len(there)
