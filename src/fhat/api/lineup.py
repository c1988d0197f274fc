"""The models that `compare` and `fit` were asked for, each with the keywords that belong to it."""

from collections.abc import Iterable, Mapping
from typing import Any

from fhat.api.keywords import names
from fhat.design.schema import Schema
from fhat.errors import InputError, suggest
from fhat.models import registry
from fhat.models.protocol.candidate import Candidate, settings_in
from fhat.models.protocol.path import Family
from fhat.tables.options import KEYWORDS

# The two functions' own keywords, to suggest for a mistyped one.
_SHARED = ("features", "drop", "task", "missing", "components", "folds", "group", "time", "rank_by", "seed")
_OF_COMPARE = ("models", "test", "holdout", *_SHARED, "progress", "scheduler")
_OF_FIT = ("model", "formula", *_SHARED, "progress", "scheduler")


def _keywords(family: Family) -> list[str]:
    return [*([family.dial.name] if family.dial else []), *family.options]


def _owners(keyword: str) -> list[str]:
    return [family.name for family in registry.families() if keyword in _keywords(family)]


def _unknown(keyword: str, choices: Iterable[str]) -> InputError:
    remedy = suggest(keyword, dict.fromkeys([*choices, *KEYWORDS]))
    return InputError(f'There is no option "{keyword}". {remedy}')


def _wrong_task(schema: Schema) -> str:
    target = schema.target.name
    if schema.task == "regression":
        return (
            f'it predicts classes, and "{target}" is taken as a number (task="classification" changes that)'
        )
    return f'it predicts a number, and "{target}" is taken as classes (task="regression" changes that)'


def candidate_for(
    schema: Schema, model: str | None, settings: dict[str, Any], components: int | None
) -> Candidate:
    """The one model to fit. Its dial is at its default unless `settings` has it."""
    family = registry.family(model or ("logistic" if schema.layout.classes else "linear"))
    if schema.task not in family.tasks:
        raise InputError(f'The model "{family.name}" cannot run: {_wrong_task(schema)}.')
    for keyword in settings:
        if keyword not in _keywords(family) and not _owners(keyword):
            raise _unknown(keyword, [*_keywords(family), *_OF_FIT])
    default = {family.dial.name: family.dial.default} if family.dial else {}
    return Candidate.of(family, default | settings, components)


def _refuse_strays(settings: Iterable[str], families: list[Family]) -> None:
    for keyword in settings:
        if any(keyword in _keywords(family) for family in families):
            continue
        if owners := _owners(keyword):
            raise InputError(
                f'"{keyword}" belongs to {" and ".join(owners)}, which is not being compared. Leave it out.'
            )
        known = (key for family in registry.families() for key in _keywords(family))
        raise _unknown(keyword, [*_OF_COMPARE, *known])


def candidates(
    schema: Schema, models: Any, settings: Mapping[str, Any], components: int | None
) -> tuple[list[Candidate], dict[str, str]]:
    """The models to compare, baseline first, and those that were asked for but do another task.

    `models` is None for all, names, or a mapping from a name to its dial's values or to its own keywords.
    """
    if models is None:
        models = [family.name for family in registry.families(schema.task)]
    asked = dict(models) if isinstance(models, Mapping) else dict.fromkeys(names(models))
    families = sorted(
        map(registry.family, {"baseline": None, **asked}),
        key=lambda family: registry.NAMES.index(family.name),
    )
    _refuse_strays(settings, families)
    chosen, skipped = [], {}
    for family in families:
        own = {key: value for key, value in settings.items() if key in _keywords(family)}
        own |= settings_in(family, asked.get(family.name))
        candidate = Candidate.of(family, own, None if family.name == "baseline" else components)
        if schema.task in family.tasks:
            chosen.append(candidate)
        else:
            skipped[family.name] = _wrong_task(schema)
    if len(chosen) == 1 and "baseline" not in asked:
        why = "".join(f' "{model}" cannot run: {reason}.' for model, reason in skipped.items())
        raise InputError(f"There is no model to compare.{why} Name others, or leave out models.")
    return chosen, skipped
