"""Printing a command's results."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


def show(*results: Any, as_json: bool) -> None:
    """Print one after another, or as one JSON object."""
    if as_json:
        merged = {key: value for result in results for key, value in result.to_dict().items()}
        print(json.dumps(merged, indent=1, allow_nan=False))
    else:
        print(*results, sep="\n\n")


@contextmanager
def then_show(*results: Any, as_json: bool) -> Iterator[None]:
    """For writing files. The answer is printed first, and the files are written even if its pipe has closed."""
    try:
        show(*results, as_json=as_json)
    finally:
        yield
