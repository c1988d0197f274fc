"""What a fitted model has learned, in tables and plain words."""

from dataclasses import dataclass

import numpy as np

from fhat.design.schema import Schema
from fhat.errors import counted, quoted
from fhat.inference import tables
from fhat.inference.anatomy import Anatomy
from fhat.models import registry
from fhat.models.protocol.fitted import Fitted
from fhat.models.protocol.record import Coefficients, Record
from fhat.plain import figure, left_out, number, percent, with_setting
from fhat.present.document.sheet import Block, Sheet, shortened
from fhat.present.model.coefficients import readings

MOST_TERMS = 80
MOST_SENTENCES = 20


@dataclass(frozen=True, repr=False)
class Summary(Sheet):
    table: list[list[str]]
    """The coefficients as text, under a heading. Empty for a model that has none."""
    sentences: list[str]
    """One for each row of that table."""
    statistics: dict[str, float]
    withheld: str
    """Why there are no tests. Empty if there are, or if there are no coefficients."""
    cautions: list[str]


def heading(fitted: Fitted) -> str:
    family, schema = registry.family(fitted.name), fitted.schema
    title = with_setting(family.title, family.dial.name if family.dial else None, fitted.path.values[0])
    inputs = quoted(feature.name for feature in schema.features) or "no columns"
    what = f', predicting "{schema.target.name}"' + f" from {inputs}" * (fitted.name != "baseline")
    if fitted.formula:
        what = f", by the formula {fitted.formula}"
    if (projection := Anatomy.of(fitted).projection) is not None:
        what += f", through {counted(projection.loadings.shape[1], 'principal component')}"
    return f"{title[0].upper()}{title[1:]}{what}, fitted on {counted(fitted.rows, 'row')}."


def notes(fitted: Fitted) -> Block:
    return Block(title="Notes", items=[*left_out(dict(fitted.excluded)), *fitted.notes])


def outline(fitted: Fitted) -> Sheet:
    """What can be said with no pass over the rows."""
    return Sheet((Block([heading(fitted)]), notes(fitted)))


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
            f"The residual standard error is {number(known['sigma'], 4)}, on {known['df_residual']:,} degrees of "
            "freedom: that is how far a row typically lies from the fit."
        )
    if "deviance" in known:
        lines.append(
            f"The deviance, which measures misfit, is {known['deviance']:,.2f} on {known['df_residual']:,} degrees "
            f"of freedom, down from {known['null_deviance']:,.2f} with no columns."
        )
    if "p_value" in known:
        test = (
            f"F is {number(known['f'], 4)} on {known['f_df']:,} and {known['df_residual']:,}"
            if "f" in known
            else f"That drop is a chi-squared of {number(known['chi_squared'], 4)} on {known['chi_squared_df']:,}"
        )
        luck = "explain" if known["p_value"] <= 0.05 else "do not clearly explain"
        lines.append(
            f"{test} degrees of freedom (p-value {_p(known['p_value'])}): together, the terms {luck} more "
            "than chance would."
        )
    if "aic" in known:
        lines.append(
            f"AIC is {known['aic']:,.1f} and BIC {known['bic']:,.1f}. Between models, lower is better."
        )
    return lines


def column_names(schema: Schema) -> list[str]:
    return schema.names("{}: {}")


def without_dust(means: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """A centred column's mean, such as a principal component's, is 0 but for rounding."""
    return np.where((factors > 0) & (np.abs(means * factors) < 1e-14), 0.0, means)


def _classes(fitted: Fitted, record: Record, schema: Schema) -> Block:
    """Priors, and what each class looks like."""
    spreads = fitted.name in ("naive-bayes", "qda")
    table = [["", *schema.target.levels]]
    table.append(["rows", *(f"{count:,.0f}" for count in record.counts)])
    table.append(["prior", *(figure(count / fitted.rows, 4) for count in record.counts)])
    if fitted.name == "baseline":
        return Block(["Every row gets the commonest class, and these shares as its probabilities."], table)
    for place, name in enumerate(column_names(schema)):
        cells = [figure(mean, 4) for mean in record.means[:, place]]
        if spreads and place < len(schema.numbers):
            cells = [
                f"{cell} ± {figure(own, 4)}"
                for cell, own in zip(cells, record.deviations[:, place], strict=True)
            ]
        table.append([name, *cells])
    said = "A prior is a class's share of the training rows. Below it is each column's mean in that class"
    said += " ± its standard deviation" * spreads + ", or a level's share of the class" * bool(schema.texts)
    return Block([f"{said}."], shortened(table, MOST_TERMS, "more columns"))


def _neighbours(fitted: Fitted, anatomy: Anatomy) -> list[Block]:
    from fhat.models.knn import Neighbours

    core, schema = anatomy.core, anatomy.schema
    assert isinstance(core, Neighbours)
    what = "takes a vote among" if schema.layout.classes else "averages the target over"
    nearer = ", and nearer rows count for more" * (core.weights == "distance")
    said = (
        f"Each prediction {what} the {counted(int(core.values[0]), 'nearest training row')}, by {core.metric} "
        f"distance{nearer}. That is about as flexible as a model with n / k = {figure(core.df[0], 3)} parameters. "
        "Before distances are measured, each column has its mean taken off and is divided by its scale."
    )
    means = without_dust(core.recipe.mean, core.recipe.weight)
    table = [["column", "mean", "scale"]] + [
        [name, figure(mean), figure(1 / weight) if weight else "not used"]
        for name, mean, weight in zip(column_names(schema), means, core.recipe.weight, strict=True)
    ]
    return [Block([said], shortened(table, MOST_TERMS, "more columns"))]


def summarise(fitted: Fitted, record: Record) -> Summary:
    anatomy, found = Anatomy.of(fitted), record.coefficients
    blocks = [Block([heading(fitted)])]
    if fitted.name == "knn":
        blocks += _neighbours(fitted, anatomy)
    if fitted.schema.layout.classes and fitted.name not in ("linear", "logistic"):
        blocks.append(_classes(fitted, record, anatomy.schema))
    elif fitted.name == "baseline":
        mean = np.ravel(getattr(anatomy.core, "guess", np.nan))[0]
        blocks.append(Block([f"Every row is predicted to be the training average, {figure(mean)}."]))
    if found is None:
        return Summary((*blocks, notes(fitted)), [], [], {}, "", [])

    table, known, sentences = coefficient_rows(found), tables.statistics(found), readings(fitted, found)
    scale = []
    if found.classes and fitted.name != "linear":
        own = f'"{found.classes[0]}"' if len(found.classes) == 1 else "each class"
        scale = [f'The terms add up to the log-odds of {own} against "{fitted.schema.target.levels[0]}".']
    elif found.classes:
        scale = ["The terms add up to a fit of each class's 0/1 indicator, and the largest fit wins."]
    told = sentences if len(sentences) <= MOST_SENTENCES and not found.separated else []
    blocks += [
        Block(scale, shortened(table, MOST_TERMS, "more terms"), 1 + (len(found.classes) > 1)),
        Block([f"Tests are withheld. {found.withheld}"] if found.withheld else []),
        Block(title="Take care", items=found.cautions),
        Block(fit_sentences(known, found)),
        Block(title="What the coefficients say of these rows (a link need not be a cause)", items=told),
        notes(fitted),
    ]
    return Summary(tuple(blocks), table, sentences, known, found.withheld, list(found.cautions))
