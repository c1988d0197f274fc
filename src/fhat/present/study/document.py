"""A comparison's document: the answer and how to act on it, then the evidence and what was done to the data."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from fhat.document import Block, Bullets, Code, Document, Figure, Folded, Grid, Medium, Only, Section
from fhat.errors import Keyword, Note, Remedy, counted, listing, quoted
from fhat.explain.inspection import Inspection
from fhat.plain import large, left_out, number, percent, setting
from fhat.present.repeat import option
from fhat.present.study import answer, cautions
from fhat.present.study.result import Result, sought
from fhat.present.study.sources import Sources
from fhat.validation.findings import Findings
from fhat.validation.intervals import HEAVY_TAIL
from fhat.validation.selection import Standing

FILE = "model.fhat"
LEADERS, MOST_OPEN = 5, 8
SCORES: dict[str, tuple[str, Callable[[float], str]]] = {
    "mse": ("CV RMSE", lambda score: number(score**0.5)),
    "brier": ("Brier", "{:.4f}".format),
    "error": ("CV error", percent),
}
WINS = "Wins is how often a model was chosen when the rows were resampled."


def _method(findings: Findings) -> str:
    said = f"CV error is the error on rows left out of the fit, by {findings.method}. "
    if findings.ranked_by == "brier":
        said += "The ranking is by Brier score, which measures how far the probabilities are from the truth. "
    if findings.test_rows:
        rows = counted(findings.test_rows, "row")
        return f"{said}The error on new rows was measured once, on {rows} with no part in the choice."
    return f"{said}The error on new rows allows for the luck in coming first, so it can be above the winner's CV error."


def _likeliest(findings: Findings) -> str:
    return " These errors are for picking the likeliest class." if findings.decision.chooses else ""


def _key(findings: Findings) -> str:
    """What a terminal's reader needs in order to read the table."""
    brier = " Brier scores the chances, and sets the order." if findings.ranked_by == "brier" else ""
    tested = ""
    if findings.test_rows:
        tested = (
            f" The error on new rows is from {counted(findings.test_rows, 'row')} with no part in the choice."
        )
    return f"CV is on rows left out, by {findings.method}.{brier}{_likeliest(findings)} {WINS}{tested}"


def _in_full(standing: Standing) -> str:
    obvious = standing.title.casefold().startswith(standing.model[:5])
    return standing.title if obvious else f"{standing.title} ({standing.model})"


def _closeness(findings: Findings) -> str:
    return f"{answer.too_close(findings)} {answer.why_first(findings)}".strip()


def _leaders(result: Result) -> tuple[Block, ...]:
    """The first few models, any that the answer names and the user's own, and then the rest in one line."""
    findings = result.findings
    named = [findings.used, findings.guessing, *result.simpler]
    named += [own for own in findings.standings if getattr(findings.curve(own).candidate, "formula", "")]
    shown = [own for place, own in enumerate(findings.standings) if place < LEADERS or own in named]
    if len(rest := [own for own in findings.standings if own not in shown]) < 2:
        shown, rest = list(findings.standings), []
    measure, show = SCORES[findings.ranked_by]
    also = (f"{own.key} {show(answer.loss(findings, own))}" for own in rest)
    line = f"Also tried, by {measure}: {', '.join(also)}." if rest else ""
    return _standings(findings, lambda each: each.key, "", shown), line, _closeness(findings)


def _standings(
    findings: Findings, name: Callable[[Standing], str], caption: str, shown: Sequence[Standing]
) -> Grid:
    columns: dict[str, Callable[[Standing], str]]
    if findings.classes:
        columns = {
            "training error": lambda own: percent(own.train),
            "CV error": lambda own: percent(own.cv.estimate),
        }
        if findings.ranked_by == "brier":
            columns["Brier"] = lambda own: f"{own.score:.4f}"
    else:
        columns = {"training MSE": lambda own: large(own.train), "CV MSE": lambda own: large(own.cv.estimate)}
        columns["CV RMSE"] = lambda own: number(own.cv.estimate**0.5)
    columns = {"model": name, "best setting": lambda own: setting(own.dial, own.value), **columns}
    rows = [[*(cell(own) for cell in columns.values()), f"{own.wins:.0%}"] for own in shown]
    return Grid([*columns, "wins"], rows, caption, words=2, marked=0)


def _curves(findings: Findings) -> Figure:
    from fhat.present.study.figures import curves

    return Figure(
        curves(findings),
        "Further right, a model bends more to fit its rows. Its training error (dashed) falls, but its "
        "error on rows it has not seen (solid) falls only until it starts to fit noise. The ring marks the "
        "winner. Errors far from the winner's are off the chart.",
    )


def _models(findings: Findings) -> Figure:
    from fhat.present.study.figures import models

    order = ", in order of Brier score" if findings.ranked_by == "brier" else ""
    return Figure(
        models(findings),
        f"Each model at its best setting{order}, with a 95% interval. The dotted line is guessing. The "
        "models are tested on the same rows, so one can be clearly better even where two intervals overlap.",
    )


def _comparison(sources: Sources) -> list[Block]:
    findings = sources.findings
    settings = counted(sum(len(curve.values) for curve in findings.paths), "setting")
    tried = f"fhat tried {counted(len(findings.standings), 'model')} at {settings} in all. "
    if findings.best.dial and findings.used is findings.best:
        tried += f"First came {answer.winner(findings, explained=True)}. "
    mse = "" if findings.classes else "MSE is the mean squared error, and RMSE its square root."
    table = _standings(findings, _in_full, f"{mse}{_likeliest(findings)} {WINS}".strip(), findings.standings)
    folded = table if len(table.rows) <= MOST_OPEN else Folded("Every model's figures", [table])
    return [
        Only(Medium.TERMINAL, lambda: [_leaders(answer.result_of(sources)), _key(findings)]),
        Only(Medium.PAGE, lambda: [tried + _closeness(findings), _method(findings)]),
        Only(Medium.HTML, lambda: [_curves(findings)]),
        Only(Medium.PAGE, lambda: [_models(findings)]),
        Only(Medium.HTML, lambda: [folded]),
    ]


def _focus(sources: Sources) -> str | None:
    """The class to follow in the figures: the one that is sought, or else the second of two."""
    classes = sources.findings.classes
    place = sought(sources.findings, sources.counts()) if classes else None
    return classes[place] if place is not None else classes[1] if len(classes) == 2 else None


def _found_something(sources: Sources) -> bool:
    return answer.result_of(sources).found_something


def _inputs(sources: Sources) -> Iterable[Block]:
    from fhat.present.study.inputs import inputs

    if not _found_something(sources):
        return ["No model is clearly better than guessing, so whatever one relies on may be noise."]
    return [] if (looked := sources.looked()) is None else inputs(looked, _focus(sources))


def _without(sources: Sources) -> Iterator[Block]:
    """The comparison without the columns that give the answer away, if the model uses any."""
    if (without := sources.without) is None:
        return
    names, them = sources.findings.giveaways, cautions.them(sources.findings.giveaways)
    way = Remedy(
        f" For a model and a whole report without {them}, take {them} out of ",
        Keyword("features", bare=True),
        ".",
    )
    closing = Note(f"The rest of this report, and the model that fhat returns, use {quoted(names)}.", way)
    yield Section(f"Without {quoted(names, 3)}", [*_inputs(without), _models(without.findings), closing])


def _use(sources: Sources) -> Iterator[Block]:
    findings = sources.findings
    if not _found_something(sources):
        return
    gives = "its class and each class's chance" if findings.classes else "a prediction with its 90% interval"
    yield (
        f"Save the model, and give it a table of new rows with {quoted(findings.features, 12)}. Each row gets "
        f"{gives}, and the inputs that moved it most. In a terminal, add {option('save', FILE)} to the comparison, "
        "and then run:"
    )
    options = {"interval": None if findings.classes else 0.9, "why": True, "out": "answers.xlsx"}
    yield Code(
        " ".join([f"fhat predict {FILE} new.csv", *(option(*own) for own in options.items() if own[1])])
    )
    yield "Or in Python:"
    first = 'predict_proba("new.csv")' if findings.classes else 'intervals("new.csv", 0.9)'
    yield Code(
        f'study.model.save("{FILE}")\nmodel = fhat.load("{FILE}")\nmodel.{first}\nmodel.explain("new.csv", row=0)'
    )


def _notes(sources: Sources) -> Bullets:
    findings, by_reason = sources.findings, dict[str, list[str]]()
    for model, why in findings.skipped.items():
        by_reason.setdefault(why, []).append(model)
    skipped = [Note(f"Skipped {listing(models)}: ", why, ".") for why, models in by_reason.items()]
    notes = [note for note in findings.notes if note != HEAVY_TAIL]  # the opening says that
    return Bullets([*left_out(findings.excluded), *notes, *skipped], "Notes")


def _data(sources: Sources, size: str) -> Iterator[Block]:
    features = sources.findings.features
    yield (
        f"Used {size}{f': {quoted(features, 30)}' if features else ''}. Any scaling and filling was learned again "
        "in each fold, from its training rows alone."
    )
    if sources.dropped:
        yield f"Left out as you asked: {quoted(sources.dropped, 30)}."


def document(sources: Sources, repeat: Callable[[], Iterable[Block]]) -> Document:
    findings = sources.findings
    size = f"{counted(findings.rows, 'row')} and {counted(len(findings.features), 'input')}"

    def section(title: str, blocks: Iterable[Block]) -> Section:
        names = quoted(findings.giveaways, 3)
        return Section(f"With {names}: {title.lower()}" if findings.uses_giveaways else title, list(blocks))

    def misses_to_show() -> Inspection | None:
        worth = findings.used is not findings.guessing and not answer.nearly_exact(findings)
        return sources.looked() if worth else None

    def for_acting() -> Iterator[Block]:
        from fhat.present.study.mistakes import mistakes

        yield from _without(sources)
        yield section("What matters, and how", _inputs(sources))
        if looked := misses_to_show():
            yield section("Where it goes wrong", mistakes(looked, _focus(sources), _found_something(sources)))
        yield section("How to use it", _use(sources))

    def evidence() -> Iterator[Block]:
        from fhat.present.study.mistakes import chances, more_rows
        from fhat.present.study.terms import coefficients

        if not _found_something(sources):
            return
        yield section("The model's coefficients", coefficients(sources.fitted(), sources.looked()))
        if looked := misses_to_show():
            yield section("How good its chances are", chances(looked, _focus(sources)))
            yield section("Would more rows help?", more_rows(looked))

    used = Only(Medium.PAGE, lambda: _data(sources, size))
    return Document(
        title=f"Predicting {findings.target}",
        subtitle=f"{size} from {findings.source}",
        answer=[Only(medium, partial(answer.opening, sources, medium)) for medium in Medium],
        blocks=[
            Only(Medium.PAGE, for_acting),
            section("How the models compare", _comparison(sources)),
            Only(Medium.PAGE, evidence),
            Section("What was done to the data", [used, _notes(sources)]),
            Section("How to repeat this", [Only(Medium.PAGE, repeat)]),
        ],
    )
