"""Your table: take a file, compare every model on it, and hand back the report and the model."""

import csv
import shutil
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from fhat.errors import InputError
from fhat.lab import examples, remedies
from fhat.lab.desk import Desk
from fhat.lab.shell import render
from fhat.lab.worker import MODEL, REPORT
from fhat.present.repeat import Call
from fhat.tables.options import ReadOptions
from fhat.tables.reading import read

MOST_BYTES = 500_000_000
# The report holds the user's text, so it may run nothing and load nothing.
_INERT = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:"}


def _reading(query: QueryParams) -> dict[str, Any]:
    options: dict[str, Any] = {
        name: query[name]
        for name in ("sheet", "header", "separator", "encoding", "decimal")
        if query.get(name)
    }
    if "header" in options:
        if not options["header"].isdecimal() or len(options["header"]) > 9:
            raise InputError("The line of the column names is a whole number, or 0 if there is none.")
        options["header"] = int(options["header"])
    for name in ("missing_words", "not_missing", "as_text"):
        if query.get(name):
            lines = csv.reader(query[name].splitlines(), skipinitialspace=True)  # quotes keep a comma
            options[name] = [word.strip() for line in lines for word in line]
    if query.get("day_first"):
        options["day_first"] = query["day_first"] == "True"
    return options


def _settings(query: QueryParams) -> dict[str, Any]:
    """Keywords for `compare`. Only these can be set, and none of them is a path."""
    settings: dict[str, Any] = {"target": query.get("target", "")}
    settings |= {name: query[name] for name in ("task", "group", "time") if query.get(name)}
    return settings | ({"drop": query.getlist("drop")} if "drop" in query else {}) | _reading(query)


def _python(token: str, name: str, settings: dict[str, Any]) -> str:
    making, path = (examples.python(token), None) if token in examples.WORLDS else ("", name)
    return f"""\
import fhat
{making}
study = {Call.of("compare", path, settings).python()}
print(study)
study.report("{REPORT}")
study.model.save("{MODEL}")
"""


class TablePage:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        examples.lay_out(desk)

    def page(self, request: Request) -> Response:
        return render(request, "table.html", most_bytes=MOST_BYTES, fields=remedies)

    async def upload(self, request: Request) -> Response:
        refusal = f"The page takes files of up to {MOST_BYTES // 10**6} MB. For this one, run: fhat lab FILE"
        if int(request.headers.get("content-length", 0)) > MOST_BYTES:
            return JSONResponse({"error": refusal}, 413)
        place = self.desk.place_for(request.query_params.get("name", ""))
        try:
            with place.open("wb") as file:
                async for chunk in request.stream():
                    if file.tell() + len(chunk) > MOST_BYTES:
                        break
                    await run_in_threadpool(file.write, chunk)
                else:
                    return JSONResponse({"table": self.desk.upload(place)})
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

    def describe(self, request: Request) -> Response:
        path = self.desk.table(request.path_params["table"])
        table = read(path, ReadOptions.of(_reading(request.query_params)))
        notes = list(map(remedies.for_page, table.notes))
        columns = [{"name": name, "kind": column.kind} for name, column in table.columns.items()]
        return JSONResponse({"name": path.name, "rows": table.rows, "columns": columns, "notes": notes})

    def compare(self, request: Request) -> Response:
        path, settings = self.desk.table(request.path_params["table"]), _settings(request.query_params)
        python = _python(request.path_params["table"], path.name, settings)
        return JSONResponse({"comparison": self.desk.compare(path, settings), "python": python})

    def status(self, request: Request) -> Response:
        comparison = self.desk.comparison(request.path_params["comparison"])
        if request.method == "DELETE":
            comparison.stop()
        return JSONResponse(comparison.status)

    def result(self, request: Request) -> Response:
        comparison = self.desk.comparison(request.path_params["comparison"])
        file = {"report": REPORT, "model": MODEL}.get(request.path_params["part"])
        if file is None or comparison.status["stage"] != "finished":
            raise InputError("A comparison has a report and a model, once it has finished.")
        path = comparison.folder / file
        name = comparison.table.stem + path.suffix
        kind = "inline" if file == REPORT else "attachment"
        return FileResponse(path, headers=_INERT, filename=name, content_disposition_type=kind)

    def routes(self) -> list[Route]:
        return [
            Route("/table", self.page),
            Route("/api/tables", self.upload, methods=["POST"]),
            Route("/api/tables/{table}", self.describe),
            Route("/api/tables/{table}/comparisons", self.compare, methods=["POST"]),
            Route("/api/comparisons/{comparison}", self.status, methods=["GET", "DELETE"]),
            Route("/api/comparisons/{comparison}/{part}", self.result),
        ]
