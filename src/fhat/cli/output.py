"""Printing a command's results, and writing its files."""

import json
from typing import Any


def show(
    *results: Any, as_json: bool, save: tuple[Any, str] | None = None, report: str | None = None
) -> None:
    """Print one after another, or as one JSON object. Then `save` a model to a path, and report the first result.

    The answer comes first so that it outlasts a report that fails. The files are written even if its pipe has closed.
    """
    try:
        if as_json:
            merged = {key: value for result in results for key, value in result.to_dict().items()}
            print(json.dumps(merged, indent=1, allow_nan=False))
        else:
            print(*results, sep="\n\n")
    finally:
        if save is not None:
            model, path = save
            model.save(path)
        if report is not None:
            from fhat.present.progress import shown

            with shown("Writing the report"):
                results[0].report(report)
