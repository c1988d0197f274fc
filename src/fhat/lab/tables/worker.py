"""One job, in a process of its own. It reads its order as JSON, and prints a line of JSON a step."""

import gc
import json
import os
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import fhat
from fhat.api.predicting import Predictions
from fhat.errors import counted
from fhat.lab.fields import PAGE, for_page
from fhat.plain import figure
from fhat.present.figures import rendering
from fhat.tables.options import ReadOptions
from fhat.tables.writing.sheets import write_predictions

REPORT, MODEL = "report.html", "model.fhat"
SHOWN_ROWS = 8


def _say(**news: object) -> None:
    print(json.dumps(news), flush=True)


def compare(table: str, folder: Path, **settings: Any) -> dict[str, Any]:
    study = fhat.compare(
        table, **settings, progress=lambda doing, done, steps: _say(doing=doing, done=done, steps=steps)
    )
    _say(doing="Writing the report", done=0, steps=0)
    with PAGE.in_use():
        study.report(folder / REPORT)
    study.model.save(folder / MODEL)
    return {"files": {"report": REPORT, "model": MODEL}, "contenders": list(study.models)}


def predict(
    table: str, folder: Path, model: str, suffix: str, reading: dict[str, Any], **settings: Any
) -> dict[str, Any]:
    predictions = Predictions(fhat.load(model).fitted, table, ReadOptions.of(reading), **settings)
    first: list[list[str]] = []

    def watched() -> Iterator[pl.DataFrame]:
        for piece in predictions:
            if not first:
                first.extend([piece.columns, *([*map(_cell, row)] for row in piece.head(SHOWN_ROWS).rows())])
            _say(doing=f"Predicted {counted(predictions.rows, 'row')}")
            yield piece

    write_predictions(watched(), folder / (file := f"predictions.{suffix}"))
    shown = f". The first {len(first) - 1} are shown." if predictions.rows >= len(first) else "."
    return {
        "files": {"predictions": file},
        "first": first,
        "count": counted(predictions.rows, "prediction") + shown,
        "notes": [for_page(note) for note in predictions.notes],
    }


def _cell(value: object) -> str:
    return "" if value is None else figure(value) if isinstance(value, float) else str(value)


WORK: dict[str, Callable[..., dict[str, Any]]] = {"compare": compare, "predict": predict}


def _get_ready() -> None:
    """Load all that is slow to load, while the user chooses a file and a target."""
    gc.set_threshold(1_000_000)  # as the command does
    rendering.get_ready()
    for name in "fhat.api.comparing", "clevercsv", "scipy.special", "altair":
        import_module(name)
    import_module("fhat.numerics.softmax").softmax(np.zeros((2, 1, 1)))  # the first kernel starts Numba


def main() -> None:
    if hasattr(os, "nice"):
        os.nice(10)  # the pages' sliders come first
    _get_ready()
    if not (order := sys.stdin.read()):  # the lab has stopped
        return
    work, beside, table, folder, settings = json.loads(order)
    os.chdir(beside)  # so that messages and the report call the table by its name alone
    try:
        result = WORK[work](table, Path(folder), **settings)
    except fhat.InputError as error:
        _say(stage="failed", error=for_page(error.note))
    else:
        _say(stage="finished", **result)


if __name__ == "__main__":
    main()
