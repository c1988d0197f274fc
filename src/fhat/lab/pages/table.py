"""Your table: take a file, compare every model on it, and predict with the model."""

import shutil
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from fhat.lab import fields
from fhat.lab.layout import posted, render
from fhat.lab.tables import columns, examples, row_form, settings
from fhat.lab.tables.jobs import Order, literal
from fhat.lab.tables.worker import MODEL, REPORT
from fhat.lab.tables.workspace import Workspace
from fhat.present.repeat import Call
from fhat.tables.files import sheets_of
from fhat.tables.options import ReadOptions
from fhat.tables.writing import kinds

MOST_BYTES = 500_000_000
MOST_ROW_BYTES = 5_000_000
# The report holds the user's text, so it may run nothing and load nothing.
_INERT = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:"}


def _python(token: str, name: str, keywords: dict[str, Any]) -> str:
    making, path = (examples.python(token), None) if token in examples.WORLDS else ("", literal(name))
    return f"""\
import fhat
{making}
study = {Call.of("compare", path, keywords).python()}
print(study)
study.report("{REPORT}")
study.model.save("{MODEL}")
"""


class TablePage:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        examples.lay_out(workspace)

    def page(self, request: Request) -> Response:
        self.workspace.get_ready()
        return render(request, "table.html", most_bytes=MOST_BYTES, fields=fields)

    async def upload(self, request: Request) -> Response:
        refusal = f"The page takes files of up to {MOST_BYTES // 10**6} MB. For this one, run: fhat lab FILE"
        if int(request.headers.get("content-length", 0)) > MOST_BYTES:
            return JSONResponse({"error": refusal}, 413)
        place = self.workspace.place_for(request.query_params.get("name", ""))
        try:
            with place.open("wb") as file:
                async for chunk in request.stream():
                    if file.tell() + len(chunk) > MOST_BYTES:
                        break
                    await run_in_threadpool(file.write, chunk)
                else:
                    return JSONResponse({"table": self.workspace.upload(place)})
            status = 413
        except ClientDisconnect:
            refusal, status = "The file was cut off on its way. Choose it again.", 400
        except OSError as error:
            refusal = (
                f"The file could not be stored: {error.strerror}. To read it where it is, run: fhat lab FILE"
            )
            status = 400
        shutil.rmtree(place.parent, ignore_errors=True)
        return JSONResponse({"error": refusal}, status)

    def identify(self, request: Request) -> Response:
        """What can be said of a file even if it cannot be read as a table."""
        path = self.workspace.file(request.path_params["table"])
        model = kinds.MODEL.includes(path)
        return JSONResponse({"name": path.name, "model": model, "sheets": [] if model else sheets_of(path)})

    def describe(self, request: Request) -> Response:
        path = self.workspace.file(request.path_params["table"])
        return JSONResponse(columns.describe(path, ReadOptions.of(settings.reading(request.query_params))))

    def compare(self, request: Request) -> Response:
        token, keywords = request.path_params["table"], settings.comparing(request.query_params)
        path = self.workspace.file(token)
        job = self.workspace.start(Order("compare", path, keywords))
        return JSONResponse({"job": job, "python": _python(token, path.name, keywords)})

    def model(self, request: Request) -> Response:
        return JSONResponse(
            row_form.form(row_form.opened(self.workspace.model(request.path_params["model"])))
        )

    async def row(self, request: Request) -> Response:
        path = self.workspace.model(request.path_params["model"])
        too_long = f"A row may hold up to {MOST_ROW_BYTES // 10**6} MB. Shorten its values."
        values = await posted(request, MOST_ROW_BYTES, too_long, parse_int=float)
        return JSONResponse(await run_in_threadpool(lambda: row_form.answer(row_form.opened(path), values)))

    def predict(self, request: Request) -> Response:
        model, query = self.workspace.model(request.path_params["model"]), request.query_params
        keywords = {"model": str(model)} | settings.predicting(query)
        order = Order("predict", self.workspace.file(query.get("table", "")), keywords)
        return JSONResponse({"job": self.workspace.start(order)})

    def status(self, request: Request) -> Response:
        job = self.workspace.job(request.path_params["job"])
        if request.method == "DELETE":
            job.stop()
        elif job.status["stage"] == "finished":
            self.workspace.get_ready()
        return JSONResponse(job.status)

    def result(self, request: Request) -> Response:
        job = self.workspace.job(request.path_params["job"])
        path = job.result(request.path_params["part"])
        stem = job.order.table.stem
        name = stem + path.suffix if path.name in (REPORT, MODEL) else f"{stem}-{path.name}"
        kind = "inline" if path.name == REPORT else "attachment"
        return FileResponse(path, headers=_INERT, filename=name, content_disposition_type=kind)

    def routes(self) -> list[Route]:
        return [
            Route("/table", self.page),
            Route("/api/tables", self.upload, methods=["POST"]),
            Route("/api/tables/{table}", self.describe),
            Route("/api/tables/{table}/file", self.identify),
            Route("/api/tables/{table}/comparisons", self.compare, methods=["POST"]),
            Route("/api/models/{model}", self.model),
            Route("/api/models/{model}/row", self.row, methods=["POST"]),
            Route("/api/models/{model}/predictions", self.predict, methods=["POST"]),
            Route("/api/jobs/{job}", self.status, methods=["GET", "DELETE"]),
            Route("/api/jobs/{job}/{part}", self.result),
        ]
