"""A text column's levels: which words are one level or none, and how a later table's levels meet them."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from functools import cached_property
from itertools import compress
from operator import lt
from typing import TYPE_CHECKING, Any

import numpy as np

from fhat.errors import Keyword, Note
from fhat.tables.columns.cells import Written, encoded
from fhat.tables.columns.spellings import NEVER_A_LEVEL, TRUTHS, may_be_measured, number
from fhat.tables.table import CROWD, Column, Kind, folded, named, tidied

if TYPE_CHECKING:
    import polars as pl

GAP, NEW = -1, -2
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_ANSWERS = {*TRUTHS, "male", "female", "m"}
_CODE = re.compile("[A-Z]{2,5}")


def in_order(levels: Iterable[str], declared: Sequence[str] | None) -> list[str]:
    """As they were declared, and any others after those, sorted."""
    there = set(levels)
    return [level for level in declared or () if level in there] + sorted(there.difference(declared or ()))


def coded(
    name: str,
    words: Sequence[str | None],
    codes: np.ndarray,
    kind: Kind = "text",
    declared: Iterable[str] | None = None,
) -> Column:
    """The column whose row i is words[codes[i]]. Words may repeat or go unused; None or -1 is a gap."""
    used = np.zeros(len(words) + 1, bool)
    used[codes[:1000]] = True
    if not used[:-1].all():
        used[codes] = True
    occurring = list(filter(None, compress(words, used.tolist())))
    order = None if declared is None else tuple(dict.fromkeys(declared))
    if not order and len(occurring) == len(words) and all(map(lt, occurring, occurring[1:])):
        return Column(name, kind, codes.astype(np.int32, copy=False), tuple(occurring), declared=order)
    levels = in_order(occurring, order)
    position = {level: index for index, level in enumerate(levels)}
    lookup = np.array([position.get(word or "", GAP) for word in words] + [GAP], np.int32)
    return Column(name, kind, lookup[codes], tuple(levels), declared=order)


def taken(column: Column, rows: np.ndarray | slice) -> Column:
    if column.coded:
        return coded(column.name, column.levels, column.values[rows], column.kind, column.declared)
    return replace(column, values=column.values[rows])


def means_missing(word: str, also: Sequence[str] = ()) -> bool:
    """Whether a word is a gap even among other words. "Nan" and "Nat" are names."""
    word = word.strip()
    return word in also or (word.lower() in NEVER_A_LEVEL and word not in ("Nan", "Nat", "NAT"))


def without_word(column: Column, word: str) -> Column:
    """With a gap wherever it holds this word or number."""
    if not column.coded:
        return replace(column, values=np.where(column.values == number(word)[0], np.nan, column.values))
    words = [None if folded(level) == folded(word) else level for level in column.levels]
    fewer = coded(column.name, words, column.values, column.kind, column.declared)
    return replace(fewer, value_labels=column.value_labels, whole=column.whole)


def spelled(value: object) -> str:
    """A value as a level: 3.0 is "3"."""
    return str(int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e16 else value)


def as_text(column: Column) -> Column:
    if column.coded:
        return column
    codes = np.searchsorted(distinct := np.unique(column.values), column.values)
    spell = spelled_day if column.kind == "date" else spelled
    words = [spell(value) if value == value else None for value in distinct.tolist()]
    return coded(column.name, words, codes)


def spelled_day(days: float) -> str:
    return str(np.datetime64(round(days * 86400), "s")).replace("T", " ").removesuffix(" 00:00:00")


def _value(word: str) -> Hashable:
    """Spreadsheets and frames turn "01" into 1, 1 into 1.0, and True into 1."""
    key = folded(word).removeprefix("'")  # which marks text that would be a formula
    try:
        value = Decimal({"true": "1", "false": "0"}.get(key, key))
    except InvalidOperation:
        return key
    return value if value.is_finite() else key


def _truth(word: str) -> Hashable:
    return _value(TRUTHS.get(folded(word), word))


def level_key(word: str) -> str:
    """What the spellings of one level share. Full-width letters and a full stop after a word do not count."""
    key = folded(word if word.isascii() else word.translate(_FULL_WIDTH))
    return key[:-1] if key.endswith(".") and key[-2:-1].isalpha() and len(key) > 2 else key


def recode(column: Column, levels: Sequence[str]) -> np.ndarray:
    """Each row's position in `levels`, as int32: GAP for a gap, and NEW for a level that is not there.

    A level that is not there as written matches the only one that differs from it in letter case or
    spacing, or else the only one that spells the same number or answer. Failing that, "NA" and its like are gaps.
    """
    column = as_text(column)
    if column.levels == tuple(levels):
        return column.values
    keys: tuple[Callable[[str], Hashable], ...] = (str, folded, level_key, _value)
    if len(levels) <= 2 and all(_truth(level) in (0, 1) for level in levels):  # F alone may be for female
        keys += (_truth,)
    found = dict.fromkeys(column.levels, NEW)
    for key in keys:
        if new := [word for word, position in found.items() if position == NEW]:
            known: dict[Hashable, int] = {}
            for index, level in enumerate(map(key, levels)):
                known[level] = NEW if level in known else index
            found |= {word: known.get(key(word), NEW) for word in new}
    found |= {word: GAP for word in found if found[word] == NEW and means_missing(word, also=("NA", ""))}
    return np.array([*found.values(), GAP], np.int32)[column.values]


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
        vars(self).update(name=name, kind="text", value_labels={}, _series=series)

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
