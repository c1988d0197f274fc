"""What all figures share: colours, type, size, named data, and the way to a static picture."""

import io
import json
import os
from collections.abc import Mapping, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any
from zlib import crc32

import altair as alt
import numpy as np

from fhat.errors import InputError
from fhat.models import registry
from fhat.plain import width_of
from fhat.present.figures import naming
from fhat.present.figures.drawing import drawn
from fhat.present.gaps import Records
from fhat.tables.writing import kinds
from fhat.tables.writing.files import check_output, write

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, PINK, RED, SKY = "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9"
PALETTE = (BLUE, ORANGE, GREEN, PINK, RED, SKY, "#332288", "#8C7B00")
SHAPES = ("circle", "triangle-up", "square", "diamond", "cross", "triangle-down", "triangle-left")
GREY, INK = "#7A828C", "#1F2933"
DASHED, SOLID = [5, 3], [1, 0]
FONT = "Helvetica, Arial, 'Liberation Sans', sans-serif"

WIDTH, HEIGHT = 440, 320
"""The whole picture, axes included: narrow enough that its text is still readable on a phone."""
MOST_POINTS = 1500
"""A scatter plot draws an even sample of this many rows."""


class _InScript(json.JSONEncoder):
    """Altair pastes JSON into a script element, which a level such as "</script>" would otherwise end."""

    def encode(self, o: Any) -> str:
        return super().encode(o).replace("<", "\\u003c")


class _Picture(alt.TopLevelMixin):
    """An Altair chart that a notebook shows as a picture, with no script and no network."""

    def svg(self) -> str:
        return drawn("svg", self.to_dict(validate=False), allowed_base_urls=[])

    def _repr_mimebundle_(self, *args: Any, **options: Any) -> Any:
        return {"image/svg+xml": self.svg()}

    def save(self, fp: Any, format: Any = None, *args: Any, **options: Any) -> None:
        """To a path, in the format that it ends with, or as Altair does to an open file."""
        options = {"json_kwds": {"cls": _InScript, "sort_keys": True}, **options}
        if not isinstance(fp, str | os.PathLike):
            return super().save(fp, format, *args, **options)
        form: Any = format or Path(fp).suffix[1:].lower()
        if form not in kinds.FIGURES:
            raise InputError(f"Cannot tell how to save {fp}. End its name with .svg, .png or .pdf.")
        check_output(fp, kinds.FIGURES[form])
        if form in ("html", "json"):
            super().save(text := io.StringIO(), form, *args, **options)
            return write(fp, text.getvalue(), kinds.FIGURES[form])
        size = {"scale": options.get("scale_factor"), "ppi": options.get("ppi")} if form == "png" else {}
        with alt.data_transformers.enable("default", max_rows=None):  # for layers that a user has added
            return write(fp, drawn(form, self.to_dict(), **size), kinds.FIGURES[form])

    def to_html(self, *args: Any, **options: Any) -> str:
        return super().to_html(*args, **{"json_kwds": {"cls": _InScript}, **options})


class Chart(_Picture, alt.LayerChart):
    """Layers on one pair of axes."""


class Panels(_Picture, alt.ConcatChart):
    """Small charts in rows."""


def config(dark: bool = False) -> dict[str, Any]:
    """The Vega-Lite configuration. It is set on each chart, so the user's own Altair theme is untouched."""
    ink, faint, grid = ("#E4E7EB", "#A5AEB8", "#323A44") if dark else (INK, "#52606D", "#E9ECEF")
    text = {"labelFontSize": 12, "titleFontSize": 13, "titleFontWeight": "normal"}
    text |= {"labelColor": faint, "titleColor": ink}
    return {
        "aria": False,  # Vega-Lite would paste axis titles, which hold users' names, into an expression
        "background": "transparent" if dark else "white",
        "font": FONT,
        "padding": 6,
        "view": {"stroke": None},
        "axis": {
            **text,
            "domainColor": GREY,
            "tickColor": GREY,
            "gridColor": grid,
            "titlePadding": 8,
            "labelLimit": 0,  # `naming` shortens names, where Vega would keep only their starts
        },
        "axisQuantitative": {
            "tickCount": 6,
            "labelOverlap": "parity",
            "labelSeparation": 4,
            "labelExpr": "length(datum.label) > 10 ? format(datum.value, '.10~g') : datum.label",
        },
        "axisDiscrete": {"ticks": False, "domain": False, "labelPadding": 6, "labelColor": ink},
        "legend": {
            **text,
            "orient": "top",
            "labelColor": ink,
            "offset": 8,
            "symbolOpacity": 1,
            "labelLimit": 0,
            "titleLimit": 0,
        },
        "title": {"fontSize": 14, "anchor": "start", "color": ink, "limit": 400},
        "text": {"color": ink, "fontSize": 12},
        "rule": {"color": ink},
        "point": {"color": ink},
        "range": {"category": list(PALETTE)},
    }


def model_colour(model: str) -> str:
    return registry.family(model).colour or PALETTE[crc32(model.encode()) % len(PALETTE)]


def by_class(classes: Sequence[str], title: str | None = None) -> dict[str, Any]:
    """Colour and shape for the field "class". Together they tell 56 classes apart, even in grey print."""
    across = 360 // (25 + 7 * max(map(width_of, classes)))
    legend = alt.Legend(title=naming.title(title), columns=across) if len(classes) <= 5 * across else None

    def encoded(channel: Any, choices: Sequence[str]) -> Any:
        scale = alt.Scale(domain=classes, range=list(islice(cycle(choices), len(classes))))
        return channel("class:N", scale=scale, legend=legend)

    return {"color": encoded(alt.Color, PALETTE), "shape": encoded(alt.Shape, SHAPES)}


def thinned(rows: int, most: int = MOST_POINTS) -> np.ndarray:
    """The positions of a seeded random sample of at most `most` rows, in order."""
    return np.sort(np.random.default_rng(0).choice(rows, min(rows, most), replace=False))


def source(name: str) -> alt.Chart:
    """A layer that reads the dataset `name`, which a live Vega view can swap with view.data(name, rows)."""
    return alt.Chart(alt.NamedData(name))


def dot(rows: int) -> int:
    """The area of each mark in a scatter plot of this many rows."""
    return 40 if rows <= 400 else 16


def ring(name: str) -> alt.Chart:
    """The mark for the chosen point."""
    return source(name).mark_point(size=220, strokeWidth=2, opacity=1)


def finish(
    layers: Sequence[Any], datasets: Mapping[str, Records], width: int = WIDTH, height: int = HEIGHT
) -> Chart:
    """The layers as one themed chart that carries its data."""
    chart = Chart(layer=layers)
    chart.width, chart.height = width, height
    chart.autosize = {"type": "fit", "contains": "padding"}
    chart.config = config()
    chart.datasets = dict(datasets)
    return chart


def side_by_side(charts: Sequence[Chart], title: str | None = None) -> Panels:
    """Finished charts of one size as one picture, which takes over their layers."""
    parts, datasets = [], dict[str, Records]()
    for place, chart in enumerate(charts):
        for layer in chart.layer:
            data: Any = (
                chart.data if layer.data is alt.Undefined else layer.data
            )  # Altair lifts what all layers share
            layer.data = alt.NamedData(f"{data.name} {place}")
        datasets |= {f"{name} {place}": rows for name, rows in chart.datasets.items()}
        parts.append(alt.LayerChart(layer=chart.layer, width=chart.width - 80, height=chart.height - 60))
    panels = Panels(concat=parts, columns=2 if len(parts) == 4 else 3, title=title or alt.Undefined)
    panels.config, panels.datasets = charts[0].config, datasets
    return panels
