"""An explainer page: controls go in, and figures' data, sentences and the matching Python come out."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from fhat.lab import controls
from fhat.lab.controls import Control, State
from fhat.lab.layout import render
from fhat.present.figures.theme import Chart
from fhat.present.figures.worlds.plots import TONES, Drawing


@dataclass(frozen=True)
class View:
    """What a page shows for one state of its controls."""

    figures: Mapping[str, Drawing]
    text: Mapping[str, str]
    python: str
    limits: Mapping[str, float] = field(default_factory=dict)
    """The most that a slider can mean in this state, which it then shows."""


@dataclass(frozen=True)
class Explainer:
    """Its guided steps, its things to try and its prose are in templates/SLUG.html."""

    slug: str
    controls: tuple[Control, ...]
    charts: Callable[[], Mapping[str, Chart]]
    view: Callable[[State], View]
    pointed: Callable[[State, list[float]], tuple[Drawing, str]] | None = None
    """For a page with a map: the layers to draw for the place that is pointed at, and what to say of it."""

    def state(self, query: Mapping[str, str]) -> State:
        return controls.read(self.controls, query)

    @cached_property
    def specifications(self) -> dict[str, Any]:
        """The charts, with each colour as the style sheet's variable, so that they follow light and dark."""
        text = json.dumps({name: chart.to_dict(validate=False) for name, chart in self.charts().items()})
        for tone, colour in TONES.items():
            text = text.replace(f'"{colour}"', f'"var(--{tone})"')
        return json.loads(text)

    def routes(self) -> list[Route]:
        def page(request: Request) -> Response:
            defaults = {control.name: control.default for control in self.controls}
            context = {"controls": self.controls, "charts": self.specifications, "defaults": defaults}
            return render(request, f"{self.slug}.html", **context)

        def view(request: Request) -> Response:
            return JSONResponse(vars(self.view(self.state(request.query_params))))

        def pointed(request: Request) -> Response:
            if self.pointed is None:
                raise HTTPException(404)
            place = [controls.coordinate(request.query_params.get(axis, "")) for axis in "xy"]
            layers, vote = self.pointed(self.state(request.query_params), place)
            return JSONResponse({"layers": layers, "vote": vote})

        api = f"/api/{self.slug}"
        return [Route(f"/{self.slug}", page), Route(api, view), Route(f"{api}/pointed", pointed)]
