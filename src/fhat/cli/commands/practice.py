import json
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fhat.cli.options import DataDir, Questions, option
from fhat.errors import InputError, Keyword, joined
from fhat.plain import listed

if TYPE_CHECKING:
    from fhat.practice.course import Course


class Export(StrEnum):
    moodle = "moodle"
    anki = "anki"
    sheet = "sheet"
    history = "history"


def command(
    topics: Annotated[str, option("Only these topics; --progress lists them.", "A,B")] = "",
    count: Annotated[int | None, option("How many questions or cards (10).", "N", min=1, max=1000)] = None,
    seed: Annotated[int | None, option("Makes the questions repeatable.", "N")] = None,
    cards: Annotated[bool, option("Go through flashcards.", None, "--cards")] = False,
    explain: Annotated[bool, option("Explain ideas in your own words.", None, "--explain")] = False,
    progress: Annotated[bool, option("Show how each topic stands.", None, "--progress")] = False,
    exam: Annotated[str | None, option('Set the exam date (year-month-day), or "none".', "DATE")] = None,
    questions: Questions = None,
    only_own: Annotated[bool, option("Leave out the built-in questions.", None, "--only-own")] = False,
    export: Annotated[Export | None, option("Write a file instead of practising.")] = None,
    out: Annotated[Path | None, option("The file that --export writes.", "FILE")] = None,
    variants: Annotated[int, option("Versions of each exported question (1).", "N", min=1, max=100)] = 1,
    data_dir: DataDir = None,
) -> None:
    """Practise statistical learning, with worked solutions and spaced review."""
    import secrets

    from fhat.practice import terminal
    from fhat.practice.history import History
    from fhat.practice.memory import Memory
    from fhat.practice.own_questions import course_with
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
        _export(export, out, course, count, variants, seed or 0, data_dir)
        typer.echo(f"Wrote {out}.", err=True)
        return

    history = History(data_dir)
    seed = secrets.randbits(32) if seed is None else seed
    tutor = Tutor(course, Memory(history), secrets.token_hex(8), seed)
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


def _export(
    export: Export,
    out: Path,
    course: "Course",
    count: int | None,
    variants: int,
    seed: int,
    folder: Path | None,
) -> None:
    from fhat.practice.exports import moodle, paper
    from fhat.practice.history import History
    from fhat.tables.writing import kinds
    from fhat.tables.writing.files import write

    if export is Export.history:
        write(out, json.dumps(History(folder).to_dict(), indent=1, ensure_ascii=False) + "\n", kinds.HISTORY)
    elif export is Export.anki:
        from fhat.practice.exports.anki import anki

        write(out, anki(list(course.needing("cards").cards.values())[:count]), kinds.ANKI)
    else:
        skills = len(course.needing("skills").skills)
        if export is Export.moodle:
            write(out, moodle.moodle(course, count or skills, variants, seed), kinds.MOODLE)
        else:
            write(out, paper.sheet(course, count or min(skills, 12), variants, seed), kinds.PAGE)
