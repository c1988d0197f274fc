"""The page's fields as keywords. Only these can be set, and none of them is a path."""

import math
from typing import Any

from starlette.datastructures import QueryParams

from fhat.errors import InputError, cannot_be
from fhat.lab.fields import CHOICES
from fhat.plain import listed

COST = "cost:"
"""Before a class, this names the field for the cost of missing it."""


def _given(query: QueryParams, *names: str) -> dict[str, Any]:
    return {name: query[name] for name in names if query.get(name)}


def _columns(query: QueryParams, name: str) -> dict[str, Any]:
    return {name: query.getlist(name)} if name in query else {}


def reading(query: QueryParams) -> dict[str, Any]:
    options = _given(query, "sheet", "header", "separator", "encoding", "decimal")
    if "header" in options:
        if not options["header"].isdecimal() or len(options["header"]) > 9:
            raise InputError("The line of the column names is a whole number, or 0 if there is none.")
        options["header"] = int(options["header"])
    options |= {name: listed(text) for name, text in _given(query, "missing_words", "not_missing").items()}
    options |= {name: text == "True" for name, text in _given(query, "day_first").items()}
    return options | _columns(query, "as_text")


def comparing(query: QueryParams) -> dict[str, Any]:
    settings = {"target": ""} | _given(query, "target", "task", "group", "time", "effort", "use")
    settings |= dict.fromkeys(_given(query, "independent"), True)
    if costs := {name.removeprefix(COST): _cost(query[name]) for name in query if name.startswith(COST)}:
        settings["costs"] = costs
    return settings | _columns(query, "drop") | reading(query)


def _cost(text: str) -> float:
    try:
        cost = float(text)
    except ValueError:
        cost = math.nan
    if not 0 < cost < math.inf:
        raise cannot_be("costs", text, "Give a number above 0.")
    return int(text) if text.isdecimal() else cost


def predicting(query: QueryParams) -> dict[str, Any]:
    chosen = _given(query, "interval", "format")
    for name, text in chosen.items():
        if text not in CHOICES[name]:
            raise cannot_be(name, text, "Choose from its list.")
    return {
        "interval": float(chosen["interval"]) if "interval" in chosen else None,
        "why": bool(query.get("why")),
        "keep": listed(query.get("keep", "")),
        "suffix": chosen.get("format", "csv"),
        "reading": reading(query),
    }
