"""What a fitted model has learned, in tables and plain words."""

from dataclasses import dataclass
from typing import Any

from fhat.document import Bullets, Document, Grid
from fhat.errors import counted, quoted
from fhat.inference import tables
from fhat.inference.terms import adds_log_odds, adds_logs
from fhat.models import registry
from fhat.models.protocol.core import MOST_TERMS, Core
from fhat.models.protocol.fitted import Fitted
from fhat.models.protocol.record import Coefficients, Record
from fhat.models.protocol.steps.transformed import TRANSFORMS
from fhat.plain import figure, left_out, number, percent, with_setting
from fhat.present.document import Shown
from fhat.present.model.coefficients import readings
from fhat.present.model.decision import rule

MOST_SENTENCES = 20


@dataclass(frozen=True, repr=False)
class Summary(Shown):
    table: list[list[str]]
    """The coefficients as text, under a heading. Empty for a model that has none."""
    sentences: list[str]
    """One for each row of that table."""
    withheld: str
    """Why there are no tests. Empty if there are, or if there are no coefficients."""
    cautions: list[str]

    @property
    def statistics(self) -> dict[str, float]:
        return self.numbers


def heading(fitted: Fitted) -> str:
    family, schema = registry.family(fitted.name), fitted.schema
    title = with_setting(family.title, family.dial.name if family.dial else None, fitted.path.values[0])
    inputs = quoted(schema.kinds) or "no columns"
    what = f', predicting "{schema.target.name}"' + ("" if family.guesses else f" from {inputs}")
    if fitted.formula:
        what = f", by the formula {fitted.formula}"
    if (core := Core.of(fitted)).transform is not None:
        what += f", by way of {core.schema.target.name}"
    if (projection := core.projection) is not None:
        what += f", through {counted(projection.loadings.shape[1], 'principal component')}"
    return f"{title[0].upper()}{title[1:]}{what}, fitted on {counted(fitted.rows, 'row')}."


def notes(fitted: Fitted) -> Bullets:
    lines = [rule(fitted.decision, fitted.schema.target.levels), *left_out(dict(fitted.excluded))]
    return Bullets([*filter(None, lines), *fitted.notes, *fitted.caveats], "Notes")


def _p(value: float) -> str:
    return "< 2e-16" if value < 2e-16 else figure(value, 3)


def coefficient_rows(found: Coefficients) -> list[list[str]]:
    table = tables.coefficient_table(found)
    shown: tables.Columns = {key: table[key] for key in ("class", "term") if key in table}
    shown["estimate"] = [figure(value) for value in table["estimate"]]
    if not found.withheld:
        shown["std. error"] = [figure(value, 4) for value in table["std_error"]]
        shown["t" if found.df else "z"] = [
            f"{value:.2f}".replace("nan", "NA") for value in table["statistic"]
        ]
        shown["p-value"] = [_p(value) for value in table["p_value"]]
        shown["95% from"] = [figure(value, 4) for value in table["low"]]
        shown["to"] = [figure(value, 4) for value in table["high"]]
    return [list(shown), *map(list, zip(*shown.values(), strict=True))]


def _degrees(count: Any) -> str:
    return f"{counted(count, 'degree')} of freedom"


def fit_sentences(known: dict[str, float], found: Coefficients) -> list[str]:
    lines = []
    if "r_squared" in known:
        adjusted = f" (adjusted {known['adj_r_squared']:.4f})" if "adj_r_squared" in known else ""
        about = "" if found.design.intercept else " about 0"
        lines.append(
            f"R² is {known['r_squared']:.4f}{adjusted}: the model accounts for {percent(known['r_squared'])} of "
            f"the target's variation{about} in these rows."
        )
    if "sigma" in known:
        lines.append(
            f"The residual standard error is {number(known['sigma'], 4)}, on {_degrees(known['df_residual'])}: "
            "that is how far a row typically lies from the fit."
        )
    if "deviance" in known:
        lines.append(
            f"The deviance, which measures misfit, is {known['deviance']:,.2f} on {_degrees(known['df_residual'])}, "
            f"down from {known['null_deviance']:,.2f} with no columns."
        )
    if "p_value" in known:
        if "f" in known:
            test = f"F is {number(known['f'], 4)} on {known['f_df']:,} and {known['df_residual']:,} degrees of freedom"
        else:
            size = number(known["chi_squared"], 4)
            test = f"That drop is a chi-squared of {size} on {_degrees(known['chi_squared_df'])}"
        luck = "explain" if known["p_value"] <= 0.05 else "do not clearly explain"
        said = f"together, the terms {luck} more than chance would."
        lines.append(f"{test} (p-value {_p(known['p_value'])}): {said}")
    if "aic" in known:
        lines.append(
            f"AIC is {known['aic']:,.1f} and BIC {known['bic']:,.1f}. Between models, lower is better."
        )
    return lines


def _scale(core: Core, found: Coefficients) -> str:
    if adds_logs(core):
        offset = "" if found.design.offset is None else f", with {found.design.offset.name},"
        return f'The terms{offset} add up to the log of the expected "{core.schema.target.name}".'
    if adds_log_odds(core):
        own = f'"{found.classes[0]}"' if len(found.classes) == 1 else "each class"
        return f'The terms add up to the log-odds of {own} against "{core.schema.target.levels[0]}".'
    if found.classes:
        return "The terms add up to a fit of each class's 0/1 indicator, and the largest fit wins."
    return ""


def _undoing(core: Core) -> str:
    if core.transform is None:
        return ""
    undone = TRANSFORMS[core.transform.name].undoing.format("f")
    return (
        f"What follows describes f, the model of {core.schema.target.name}. A prediction is {undone}, times "
        f"{figure(core.transform.factors[0], 4)} so that it is the mean in the target's own units."
    )


def summarise(fitted: Fitted, record: Record) -> Summary:
    core, family, found = Core.of(fitted), registry.family(fitted.name), record.coefficients
    blocks = [heading(fitted), _undoing(core), *(family.summary(core, record) if family.summary else [])]
    if found is None:
        if family.summary is None:
            blocks.append(
                "This model has no coefficients, and gives no other account of what it has learned."
            )
        return Summary(Document([*blocks, notes(fitted)]), dict(record.statistics), [], [], "", [])
    table, known, sentences = coefficient_rows(found), tables.statistics(found), readings(core.fitted, found)
    told = sentences if len(sentences) <= MOST_SENTENCES and not found.separated else []
    about = "of these rows (a link need not be a cause)"
    if core.projection is not None:
        about = "of the model's predictions (components mix the columns, so the rows' own links may differ)"
    terms = Grid(table[0], table[1:], words=2 if len(found.classes) > 1 else 1)
    blocks += [
        (_scale(core, found), terms.shortened(MOST_TERMS, "more terms")),
        found.withheld and "Tests are withheld. " + found.withheld,
        Bullets(found.cautions, "Take care"),
        tuple(fit_sentences(known, found)),
        Bullets(told, f"What the coefficients say {about}"),
        notes(fitted),
    ]
    return Summary(Document(blocks), known, table, sentences, found.withheld, list(found.cautions))
