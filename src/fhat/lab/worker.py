"""One comparison, in a process of its own. It reads its order as JSON, and prints a line of JSON a step."""

import json
import os
import sys
from pathlib import Path

import fhat
from fhat.lab.remedies import PAGE, for_page

REPORT, MODEL = "report.html", "model.fhat"


def _say(**news: object) -> None:
    print(json.dumps(news), flush=True)


def main() -> None:
    if hasattr(os, "nice"):
        os.nice(10)  # the pages' sliders come first
    order = json.load(sys.stdin)
    try:
        study = fhat.compare(
            order["table"],
            **order["settings"],
            progress=lambda doing, done, steps: _say(doing=doing, done=done, steps=steps),
        )
        _say(doing="Writing the report", done=0, steps=0)
        with PAGE.in_use():
            study.report(Path(order["folder"], REPORT))
        study.model.save(Path(order["folder"], MODEL))
    except fhat.InputError as error:
        _say(stage="failed", error=for_page(error.note))
    else:
        _say(stage="finished")


if __name__ == "__main__":
    main()
