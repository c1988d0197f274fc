"""What every page shares: the frame around it, formulas, the glossary, the chart library, and posted JSON."""

import json
import threading
from functools import cache
from typing import Any

from latex2mathml.converter import convert
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from fhat import __version__
from fhat.errors import InputError
from fhat.practice.course import teaching_text
from fhat.present.document.html import templates_of

PAGES = {
    "/knn": "Neighbours or a line",
    "/bias-variance": "Bias and variance",
    "/dimensions": "Many dimensions",
    "/train-test": "Training and test",
    "/penalties": "Penalties",
    "/trees": "Trees",
    "/table": "Your table",
    "/practice": "Practice",
}


@cache
def _mathml(latex: str, display: str = "inline") -> Markup:
    return Markup(convert(latex, display=display))


_templates = templates_of("fhat.lab")
_templates.globals.update(math=_mathml, glossary=teaching_text("glossary"), pages=PAGES, version=__version__)


def render(request: Request, template: str, **context: Any) -> HTMLResponse:
    return HTMLResponse(_templates.get_template(template).render(here=request.url.path, **context))


async def posted(request: Request, most: int, too_long: str, **options: Any) -> Any:
    """The request's JSON, or None if it has none. Reading stops once it passes `most` bytes."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise InputError(too_long)
    try:
        return json.loads(body, **options)
    except (ValueError, RecursionError):
        return None


_bundling = threading.Lock()


@cache
def _bundled() -> bytes:
    import vl_convert

    return vl_convert.javascript_bundle().encode()  # type: ignore[call-arg]


def bundle() -> bytes:
    """Vega and Vega-Lite, which vl-convert carries inside it. They are bundled once, on first use."""
    with _bundling:
        return _bundled()


def vega(request: Request) -> Response:
    return Response(bundle(), media_type="text/javascript", headers={"Cache-Control": "max-age=86400"})
