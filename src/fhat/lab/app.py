"""The lab as a web application: every route, behind the guard."""

import gc
import io
import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from fhat.errors import InputError
from fhat.lab import fields, layout
from fhat.lab.guard import Guard
from fhat.lab.pages import bias_variance, dimensions, neighbours, penalties, train_test, trees
from fhat.lab.pages.practice import PracticePage
from fhat.lab.pages.table import TablePage
from fhat.lab.tables.workspace import Workspace
from fhat.tables.reading import read

EXPLAINERS = [page.PAGE for page in (neighbours, bias_variance, dimensions, train_test, penalties, trees)]


def _refused(request: Request, error: Exception) -> Response:
    assert isinstance(error, InputError)
    return JSONResponse({"error": fields.for_page(error.note)}, 400)


@asynccontextmanager
async def _lifespan(app: Starlette) -> AsyncIterator[None]:
    try:
        yield
    finally:
        app.state.workspace.close()


def warm_up() -> None:
    """Load or compile what the pages need while the browser is still opening."""
    for page in EXPLAINERS:
        page.view(page.state({}))
        _ = page.specifications
        layout.bundle()  # the first page needs it, so it does not wait for the others
    read(io.StringIO("x,y\n1,2\n"))
    gc.freeze()  # or else each full collection walks all of Numba and Altair, and a slider stutters


def application(data_dir: Path | None = None, questions: Path | None = None) -> Starlette:
    """`data_dir` holds the practice history, and `questions` is a teacher's file of more."""
    # Windows' registry may give these another type, and a browser then refuses the files.
    for suffix, media in {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}.items():
        mimetypes.add_type(media, suffix)
    workspace = Workspace()
    routes = [
        Route("/", lambda request: RedirectResponse("/knn")),
        Route("/vega.js", layout.vega),
        *(route for page in EXPLAINERS for route in page.routes()),
        *TablePage(workspace).routes(),
        *PracticePage(data_dir, questions).routes(),
        Mount("/static", StaticFiles(packages=[("fhat.lab", "static")])),
    ]
    app = Starlette(
        routes=routes,
        middleware=[Middleware(Guard)],
        exception_handlers={InputError: _refused},
        lifespan=_lifespan,
    )
    app.state.workspace = workspace
    return app
