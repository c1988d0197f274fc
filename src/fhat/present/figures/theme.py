"""What all figures share: colours, type, size, named data, and the way to a static picture."""

import io
import json
import os
from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any
from zlib import crc32

import altair as alt
import numpy as np

from fhat.errors import InputError
from fhat.models import registry
from fhat.plain import width_of
from fhat.present.figures import naming
from fhat.present.figures.rendering import drawn
from fhat.present.records import Records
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


def config() -> dict[str, Any]:
    """The Vega-Lite configuration. It is set on each chart, so the user's own Altair theme is untouched."""
    text = {"labelFontSize": 12, "titleFontSize": 13, "titleFontWeight": "normal"}
    text |= {"labelColor": "#52606D", "titleColor": INK}
    text["labelLimit"] = 0  # `naming` shortens names, where Vega would keep only their starts
    return {
        "aria": False,  # Vega-Lite would paste axis titles, which hold users' names, into an expression
        "background": "white",
        "font": FONT,
        "padding": 6,
        "view": {"stroke": None},
        "axis": {**text, "domainColor": GREY, "tickColor": GREY, "gridColor": "#E9ECEF", "titlePadding": 8},
        "axisQuantitative": {
            "tickCount": 6,
            "labelOverlap": "parity",
            "labelSeparation": 4,
            "labelExpr": "length(datum.label) > 10 ? format(datum.value, '.10~g') : datum.label",
        },
        "axisDiscrete": {"ticks": False, "domain": False, "labelPadding": 6, "labelColor": INK},
        "legend": {
            **text,
            "orient": "top",
            "labelColor": INK,
            "offset": 8,
            "symbolOpacity": 1,
            "titleLimit": 0,
        },
        "title": {"fontSize": 14, "anchor": "start", "color": INK, "limit": 400},
        "text": {"color": INK, "fontSize": 12},
        "rule": {"color": INK},
        "point": {"color": INK},
        "range": {"category": list(PALETTE)},
    }


def model_colour(model: str) -> str:
    return registry.family(model).colour or PALETTE[crc32(model.encode()) % len(PALETTE)]


def keyed(channel: Any, values: Mapping[str, Any], field: str = "series", /, **legend: Any) -> Any:
    """A colour, a shape or a dash for each name in that field. With no `legend` options it has no legend."""
    scale = {"domain": list(values), "range": list(values.values())}
    return channel(f"{field}:N", scale=scale, legend={"title": None, **legend} if legend else None)


def by_class(classes: Sequence[str], title: str | None = None) -> dict[str, Any]:
    """Colour and shape for the field "series". Together they tell 56 classes apart, even in grey print."""
    if len(classes) < 2:
        return {"color": alt.value(BLUE)}
    across = 360 // (25 + 7 * max(map(width_of, classes)))
    legend = {"title": naming.title(title), "columns": across} if len(classes) <= 5 * across else {}
    colours, shapes = (dict(zip(classes, cycle(choices))) for choices in (PALETTE, SHAPES))
    return {"color": keyed(alt.Color, colours, **legend), "shape": keyed(alt.Shape, shapes, **legend)}


def thinned(rows: int) -> np.ndarray:
    """The positions of a seeded random sample of at most MOST_POINTS rows, in order."""
    return np.sort(np.random.default_rng(0).choice(rows, min(rows, MOST_POINTS), replace=False))


def layer(name: str, mark: str, rows: Records | None = None, /, **style: Any) -> Any:
    """Marks for the dataset `name`. Of the layers that share a dataset, one gives its `rows`.

    Styles, scales and axes are plain dictionaries, because Altair's own classes take milliseconds each to check.
    """
    chart = alt.Chart({"name": name, "values": rows})
    chart.mark = {"type": mark, **style}
    return chart


def dots(rows: Records, **style: Any) -> Any:
    """A scatter plot's layer. Many rows get smaller dots."""
    return layer("points", "point", rows, filled=True, size=40 if len(rows) <= 400 else 16, **style)


def ring(rows: Records) -> alt.Chart:
    """The mark for the chosen point."""
    return layer("chosen", "point", rows, size=220, strokeWidth=2, opacity=1)


def finish(layers: Sequence[Any], width: int = WIDTH, height: int = HEIGHT) -> Chart:
    """The layers as one themed chart, which takes over their rows. A live Vega view can swap them by name."""
    datasets: dict[str, Records] = {}
    for own in layers:
        name = own.data["name"]
        datasets[name], own.data = own.data["values"] or datasets.get(name, []), {"name": name}
    chart = Chart(layer=layers)
    chart.width, chart.height = width, height
    chart.autosize = {"type": "fit", "contains": "padding"}
    chart.config, chart.datasets = config(), datasets
    return chart


def side_by_side(charts: Sequence[Chart], title: str | None = None) -> Panels:
    """Finished charts of one size as one picture, which takes over their layers."""
    parts, datasets = [], dict[str, Records]()
    for place, chart in enumerate(charts):
        for own in chart.layer:
            # Altair lifts the data that all layers share up to their chart.
            data: Any = chart.data if own.data is alt.Undefined else own.data
            own.data = {"name": f"{data['name']} {place}"}
        datasets |= {f"{name} {place}": rows for name, rows in chart.datasets.items()}
        parts.append(alt.LayerChart(layer=chart.layer, width=chart.width - 80, height=chart.height - 60))
    panels = Panels(concat=parts, columns=2 if len(parts) == 4 else 3, title=title or alt.Undefined)
    panels.config, panels.datasets = charts[0].config, datasets
    return panels
