"""The form for one row: the fields that a model needs, and its prediction and reasons for what they hold."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from fhat.api.model import Model, load
from fhat.design.rows import Rows
from fhat.errors import InputError
from fhat.explain.reasons import Reasons
from fhat.lab.fields import for_page
from fhat.lab.tables.columns import spelled
from fhat.present.model.decision import rule
from fhat.present.model.summary import heading
from fhat.tables.columns.levels import spelled_day

LEVEL = 0.9
MOST_REASONS, MOST_CHANCES, MOST_LEVELS = 8, 5, 1000


@dataclass(frozen=True)
class _Named:
    """A path that messages call by its name alone. The lab's folder means nothing to the user."""

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return self.path.name


@lru_cache(maxsize=2)
def _loaded(path: Path, version: int) -> Model:
    return load(_Named(path))


def opened(path: Path) -> Model:
    """The model in the file. It is cached until the file changes, since each keystroke asks for it."""
    return _loaded(path, path.stat().st_mtime_ns)


def form(model: Model) -> dict[str, Any]:
    fitted, fields = model.fitted, _fields(model)
    first = answer(model, [field["value"] for field in fields])
    notes = [rule(fitted.decision, fitted.schema.target.levels), fitted.uneven, *fitted.caveats]
    return {
        "heading": heading(fitted),
        "notes": [for_page(note) for note in notes if note],
        "fields": fields,
        "intervals": "range" in first,
        "reasons": "reasons" in first,
    }


def _fields(model: Model) -> list[dict[str, Any]]:
    """A field for each input. It starts at a usual value if the model knows one, or else mid-range."""
    fitted, schema, fields = model.fitted, model.fitted.schema, dict[str, dict[str, Any]]()
    usual = fitted.background.stand_ins if fitted.background else None
    for place, feature in enumerate(schema.numbers):
        low, high = float(fitted.low[place]), float(fitted.high[place])
        known = np.sort(usual.numbers[place][~np.isnan(usual.numbers[place])]) if usual else np.zeros(0)
        middle = _tidy(float(known[len(known) // 2]) if len(known) else (low + high) / 2, low, high)
        fields[feature.name] = {
            "value": spelled_day(middle) if feature.kind == "date" else middle,
            "hint": f"{spelled(feature.kind, low)} to {spelled(feature.kind, high)}",
        }
    for place, feature in enumerate(schema.texts):
        codes = usual.codes[place] if usual else np.zeros(0, int)
        commonest = np.bincount(codes[(codes >= 0) & (codes < len(feature.levels))], minlength=1).argmax()
        fields[feature.name] = {
            "value": feature.levels[commonest] if feature.levels else None,
            "levels": feature.levels[:MOST_LEVELS],
            "complete": len(feature.levels) <= MOST_LEVELS,
        }
    return [{"name": name, "kind": kind} | fields[name] for name, kind in schema.kinds.items()]


def _tidy(value: float, low: float, high: float) -> float:
    """To two digits of the range, or of the value if that is smaller, and within the range."""
    size = min(high - low, max(abs(value), (high - low) / 1000)) or 1
    digits = 1 - math.floor(math.log10(size))
    if low.is_integer() and high.is_integer() and high - low > 1:
        digits = min(digits, 0)
    return min(max(round(value, digits), low), high)


def answer(model: Model, values: Any) -> dict[str, Any]:
    """`values` has a number, a word or None for each field."""
    fitted, levels = model.fitted, model.fitted.schema.target.levels
    sound = isinstance(values, list) and all(isinstance(own, str | int | float | None) for own in values)
    if not sound or len(values) != len(fitted.schema.kinds):
        raise InputError("The form does not match the model. Reload the page.")
    table = model.read({name: [own] for name, own in zip(fitted.schema.kinds, values, strict=True)})
    answers, rows = fitted.answer(table), fitted.rows_of(table)
    said: dict[str, Any] = {"target": model.target, "notes": answers.cautions.notes("This row")}
    reasons = None
    with suppress(InputError):  # some models have none, such as those from the first release
        reasons = model.reasons(rows)
    if answers.probabilities is None:
        value = float(answers.predictions[0])
        digits = _digits([value] if reasons is None else [value, reasons.base[0], *reasons.parts[:, 0]])
        said["prediction"] = _fixed(value, digits)
    else:
        chances, digits = answers.probabilities[0], 1
        said["prediction"] = levels[fitted.schema.target.classes.tolist().index(answers.predictions[0])]
        likeliest = np.argsort(-chances, kind="stable")[:MOST_CHANCES]
        said["chances"] = ", ".join(f"{levels[place]} {chances[place]:.1%}" for place in likeliest)
    with suppress(InputError):
        said["range"] = _range(model, rows, digits)
    return said if reasons is None else said | {"reasons": _sum(reasons, digits)}


def _digits(values: list[float]) -> int:
    """Decimal places that give the largest value four digits."""
    return max(0, 3 - math.floor(math.log10(max(map(abs, values)) or 1)))


def _fixed(value: float, digits: int, sign: str = "") -> str:
    return f"{value:{sign}z,.{digits}f}"


def _range(model: Model, rows: Rows, digits: int) -> str:
    ends, levels = model.interval_ends(rows, LEVEL), model.fitted.schema.target.levels
    low, high = (
        float(ends[f"{'confidence' if levels else 'prediction'}_{end}"][0]) for end in ("low", "high")
    )
    if math.isnan(low + high):
        return ""
    if levels:
        return f"The chance of {levels[-1]} is {low:.1%} to {high:.1%}, with {LEVEL:.0%} confidence."
    return f"{LEVEL:.0%} of such rows should lie from {_fixed(low, digits)} to {_fixed(high, digits)}."


def _sum(reasons: Reasons, digits: int) -> list[dict[str, Any]]:
    """The average, the largest contributions, the rest and the total, which add up as they are shown."""
    levels, order, parts = reasons.schema.target.levels, reasons.largest(0), reasons.parts[:, 0]
    named = order if len(order) <= MOST_REASONS + 1 else order[:MOST_REASONS]
    steps = [(f"{reasons.inputs[at].name} = {reasons.value(at, 0)}", parts[at]) for at in named]
    if rest := order[len(named) :]:
        steps.append((f"{len(rest):,} other columns", parts[rest].sum()))
    scale, unit = (100, "%") if levels else (1, "")
    what = f"chance of {levels[reasons.outputs[0]]}" if levels else "prediction"
    # Rounding the running total, and not each step, keeps the sum true.
    totals = (scale * np.cumsum([reasons.base[0], *(size for _, size in steps)])).round(digits).tolist()
    return [
        {"label": f"Average {what}", "text": _fixed(totals[0], digits) + unit},
        *(
            {"label": label, "text": _fixed(after - before, digits, "+"), "size": float(size)}
            for (label, size), before, after in zip(steps, totals, totals[1:], strict=False)
        ),
        {"label": f"This row's {what}", "text": _fixed(totals[-1], digits) + unit},
    ]
