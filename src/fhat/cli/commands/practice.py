from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fhat.cli.options import listed
from fhat.errors import InputError, Keyword, joined

if TYPE_CHECKING:
    from fhat.practice.course import Course
    from fhat.practice.history import History


class Export(StrEnum):
    moodle = "moodle"
    anki = "anki"
    sheet = "sheet"
    history = "history"


def command(
    topics: Annotated[
        str, typer.Option(help="Only these topics; --progress lists them.", metavar="A,B")
    ] = "",
    count: Annotated[
        int | None,
        typer.Option(help="How many questions or cards; a round has 10.", min=1, max=1000, metavar="N"),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Makes the questions repeatable.", metavar="N")] = None,
    cards: Annotated[bool, typer.Option("--cards", help="Go through flashcards.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Explain ideas in your own words.")] = False,
    progress: Annotated[bool, typer.Option("--progress", help="Show how each topic stands.")] = False,
    exam: Annotated[
        str | None, typer.Option(help='Set the exam date (year-month-day), or "none".', metavar="DATE")
    ] = None,
    questions: Annotated[
        Path | None, typer.Option(help="Add a text file of your own questions.", metavar="FILE")
    ] = None,
    only_own: Annotated[bool, typer.Option("--only-own", help="Leave out the built-in questions.")] = False,
    export: Annotated[Export | None, typer.Option(help="Write a file instead of practising.")] = None,
    out: Annotated[Path | None, typer.Option(help="The file that --export writes.", metavar="FILE")] = None,
    variants: Annotated[
        int, typer.Option(help="Versions of each exported question.", min=1, max=100, metavar="N")
    ] = 1,
    data_dir: Annotated[Path | None, typer.Option(help="The folder for your history.", metavar="DIR")] = None,
) -> None:
    """Practise statistical learning, with worked solutions and spaced review."""
    import secrets

    from fhat.practice import terminal
    from fhat.practice.history import History
    from fhat.practice.memory import Memory
    from fhat.practice.own import course_with
    from fhat.practice.tutor import ROUND, Tutor

    if sum([cards, explain, progress or exam is not None, export is not None]) > 1:
        modes = joined(map(Keyword, ("cards", "explain", "progress")), ", ")
        raise InputError(
            "Give only one of ", modes, " (or ", Keyword("exam"), ") and ", Keyword("export"), "."
        )
    if (export is None) != (out is None):
        example = joined([Keyword("export", "sheet"), Keyword("out", "sheet.html")])
        raise InputError(Keyword("export"), " and ", Keyword("out"), " go together, as in: ", example)
    if variants > 1 and export not in (Export.moodle, Export.sheet):
        exports = joined([Keyword("export", "moodle"), Keyword("export", "sheet")], " or ")
        raise InputError(Keyword("variants"), " is for ", exports, ". Leave it out.")
    course = course_with(questions, only_own).only(listed(topics))

    if export and out:
        from fhat.tables.writing import kinds
        from fhat.tables.writing.files import write

        if export is Export.history:
            write(out, _as_json(History(data_dir)), kinds.HISTORY)
        else:
            kind = {Export.anki: kinds.ANKI, Export.moodle: kinds.MOODLE, Export.sheet: kinds.PAGE}[export]
            write(out, _for_teachers(export, course, count, variants, seed or 0), kind)
        typer.echo(f"Wrote {out}.", err=True)
        return

    history = History(data_dir)
    tutor = Tutor(
        course, Memory(history), secrets.token_hex(8), secrets.randbits(32) if seed is None else seed
    )
    if exam is not None:
        history.set_exam(exam)
    if progress or exam is not None:
        terminal.show_progress(course, tutor.memory)
    elif cards:
        terminal.run_cards(tutor, count or ROUND)
    elif explain:
        terminal.run_explanations(course.needing("explanations"), history, count or len(course.explanations))
    else:
        course.needing("skills")
        terminal.run_round(tutor, count or ROUND)


def _as_json(history: "History") -> str:
    import json

    return json.dumps(history.to_dict(), indent=1, ensure_ascii=False) + "\n"


def _for_teachers(
    export: Export, course: "Course", count: int | None, variants: int, seed: int
) -> str | bytes:
    if export is Export.anki:
        from fhat.practice.exports.anki import anki

        return anki(list(course.needing("cards").cards.values())[:count])

    from fhat.practice.exports.moodle import moodle
    from fhat.practice.exports.paper import sheet

    skills = len(course.needing("skills").skills)
    if export is Export.moodle:
        return moodle(course, count or skills, variants, seed)
    return sheet(course, count or min(skills, 12), variants, seed)
