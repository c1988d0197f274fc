"""The models that `compare` and `fit` were asked for, each with the keywords that belong to it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from inspect import signature
from typing import Any

import numpy as np

import fhat
from fhat.api.keywords import names
from fhat.design.rows import Layout
from fhat.design.sample import Sample
from fhat.design.schema import Schema
from fhat.errors import InputError, Keyword, Note, Remedy, counted, no_such
from fhat.models import registry
from fhat.models.protocol.candidate import Candidate, Components, contenders, settings_in
from fhat.models.protocol.expanded import NO_COMPONENTS, OnTerms
from fhat.models.protocol.family import Family, Shape
from fhat.models.protocol.steps.transformed import log_may_help
from fhat.tables.options import KEYWORDS
from fhat.tables.table import find


def _owners(keyword: str) -> list[str]:
    return [family.name for family in registry.families() if keyword in family.keywords]


def _unknown(keyword: str, function: Callable[..., Any], families: Iterable[Family]) -> InputError:
    known = [*list(signature(function).parameters)[2:-1], *(key for own in families for key in own.keywords)]
    return no_such("option", keyword, dict.fromkeys([*known, *KEYWORDS]))


def _wrong_task(schema: Schema) -> str:
    target = schema.target.name
    if schema.task == "regression":
        why, other = f'it predicts classes, and "{target}" is taken as a number', "classification"
    else:
        why, other = f'it predicts a number, and "{target}" is taken as classes', "regression"
    return Note(why, Remedy(" (", Keyword("task", other), " changes that)"))


def _transformable(candidate: Candidate, schema: Schema) -> Candidate:
    if candidate.transform and schema.task != "regression":
        raise InputError(
            Keyword("transform", candidate.transform), " cannot be used: ", _wrong_task(schema), "."
        )
    return candidate


def candidate_for(
    schema: Schema, model: str | None, settings: dict[str, Any], components: Components, seed: int = 0
) -> Candidate:
    """The one model to fit. Its dial is at its default unless `settings` has it."""
    family = registry.family(model) if model else registry.default(schema.task)
    if schema.task not in family.tasks:
        raise InputError(f'The model "{family.name}" cannot run: ', _wrong_task(schema), ".")
    for keyword in settings:
        if keyword not in (*family.keywords, "transform") and not _owners(keyword):
            raise _unknown(keyword, fhat.fit, [family])
    default = {family.dial.name: family.dial.default} if family.dial else {}
    return replace(_transformable(Candidate.of(family, default | settings, components), schema), seed=seed)


def _refuse_strays(settings: Iterable[str], families: list[Family]) -> None:
    for keyword in settings:
        if keyword == "transform" or any(keyword in family.keywords for family in families):
            continue
        if owners := _owners(keyword):
            raise InputError(
                f'"{keyword}" belongs to {" and ".join(owners)}, which is not being compared. Leave it out.'
            )
        raise _unknown(keyword, fhat.compare, registry.families())


def compared(
    schema: Schema,
    shape: Shape,
    models: Any,
    settings: Mapping[str, Any],
    components: Components,
    target: np.ndarray | None,
    formulas: bool,
) -> tuple[list[Candidate], dict[str, str]]:
    """The models to compare, baseline first, and those that were asked for but do another task.

    `models` is None for all, names, or a mapping from a name to its dial's values, to its own keywords, or to a
    list of those. `target` holds values of a numeric target, its smallest among them. Where no models are named,
    they decide which others join. If `formulas` are to join, there need be no model.
    """
    logs = models is None and "transform" not in settings and target is not None and log_may_help(target)
    if models is None:
        models = [
            family.name
            for family in registry.families(schema.task)
            if family.suits is None
            or settings.keys() & family.options.keys()
            or (target is not None and "transform" not in settings and family.suits(target))
        ]
    asked = dict(models) if isinstance(models, Mapping) else dict.fromkeys(names(models))
    baseline = registry.baseline()
    families = sorted({baseline, *map(registry.family, asked)}, key=lambda own: (own.readability, own.name))
    _refuse_strays(settings, families)
    chosen, skipped = [], {}
    for family in families:
        keywords = family.keywords if family.guesses or family.combines else [*family.keywords, "transform"]
        shared = {key: value for key, value in settings.items() if key in keywords}
        each = [shared | own for own in settings_in(family, asked.get(family.name))]
        if schema.task not in family.tasks:
            skipped[family.name] = _wrong_task(schema)
            continue
        if len(each) == 1 and not each[0].keys() & family.options.keys():
            each = [each[0] | dict(own) for own in family.settings(shape)]
        found = [replace(own, effort=shape.effort) for own in contenders(family, each, components)]
        chosen += [_transformable(own, schema) for own in found]
        twice = {"quick": not family.iterates, "normal": not family.costly, "thorough": True}[shape.effort]
        if logs and family.logs and twice:
            chosen.append(found[0].varied("log", transform="log"))
    if len(chosen) == 1 and not formulas and baseline.name not in asked:
        why = [Note(f' "{model}" cannot run: ', reason, ".") for model, reason in skipped.items()]
        raise InputError(
            "There is no model to compare.",
            *why,
            " Name others, or leave out ",
            Keyword("models", bare=True),
            ".",
        )
    return chosen, skipped


def from_formula(text: str, schema: Schema, sample: Sample, transform: str | None) -> Candidate:
    """A user's own contender: least squares, or logistic regression, on the formula's terms."""
    from fhat.design.formula.posing import Formula

    formula = Formula.of(text, schema.target.name)
    design, own = formula.within(schema)
    plain = candidate_for(schema, None, {"transform": own or transform}, None)
    return replace(OnTerms.around(plain, design, sample), formula=formula.text, variant=formula.text)


def names_any(text: str, columns: Iterable[str]) -> bool:
    """Whether a formula's terms name one of these columns."""
    from fhat.design.formula.parser import parse

    return any(find(name, list(columns)) for name in parse(text)[1].names())


def over_components(candidates: list[Candidate], rows: int, layout: Layout) -> list[Candidate]:
    """For components="cv": each model at several counts. One model alone is tried at every count up to 30."""
    tried = [own for own in candidates if not (own.family.guesses or own.family.combines)]
    close = range(1, 31) if len(tried) == 1 else (1, 2)
    steps = [*close, *(round(close[-1] * 1.6**step) for step in range(1, 11))]

    def each(own: Candidate) -> list[Candidate]:
        if own.exposure is not None:
            raise InputError(NO_COMPONENTS)
        most = min(own.shape(rows, layout).layout.width, rows - 1)
        counts = sorted({min(count, most) for count in steps} - {0})
        return [own.varied(counted(count, "component"), components=count) for count in counts] or [own]

    return [one for own in candidates for one in (each(own) if own in tried else [own])]
