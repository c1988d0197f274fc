"""A formula as a step: any model, fitted on the formula's terms. Each training set learns them afresh."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from fhat.design.formula.arithmetic import column
from fhat.design.formula.terms import Design, plain_design
from fhat.design.formula.variables import Cut, Factor, Number
from fhat.design.recipe import recipe_of
from fhat.design.rows import Layout, Rows
from fhat.design.sample import Sample
from fhat.design.schema import Schema
from fhat.errors import InputError, Keyword, Note, suggest
from fhat.models.protocol.candidate import Candidate
from fhat.models.protocol.checks import check_design, check_path
from fhat.models.protocol.family import Shape
from fhat.models.protocol.path import Path, Prediction
from fhat.tables.table import find

MOST_COLUMNS = 10_000
MOST_CELLS = 5e8
NO_COMPONENTS = Note("An exposure cannot be used with ", Keyword("components", bare=True), ". Leave one out.")


@dataclass(frozen=True, eq=False)
class Expanded(Path):
    design: Design
    inner: Path

    def predict(self, rows: Rows) -> Prediction:
        return self.inner.predict(self.design.expand(rows))

    @property
    def additive(self) -> bool:
        return self.inner.additive and all(len(self.design.inputs(term)) == 1 for term in self.design.terms)

    def check(self, layout: Layout) -> None:
        check_design(self.design, layout)
        check_path(self.inner, self.design.layout(layout.classes))

    def cost(self, layout: Layout) -> float:
        return self.inner.cost(self.design.layout(layout.classes))


@dataclass(frozen=True)
class OnTerms(Candidate):
    design: Design = field(kw_only=True)
    """Before it has learned anything."""
    layout: Layout = field(kw_only=True)
    """Of the terms, on all the rows."""
    formula: str = field(default="", kw_only=True)
    """For a user's own contender, which goes by this text."""

    @property
    def key(self) -> str:
        return self.variant if self.formula else super().key

    @property
    def readability(self) -> float:
        return super().readability + 2 * bool(self.formula)

    @staticmethod
    def around(candidate: Candidate, design: Design, sample: Sample) -> "OnTerms":
        family, name, options = candidate.family, candidate.family.name, candidate.options
        if family.bends:
            raise InputError(
                f'The model "{name}" bends plain columns, and this formula makes its own terms. Leave out model, '
                "and write poly() or cut() in the formula."
            )
        # The levels of a category add up to a constant, so with one the model is the same with an intercept.
        constant = design.intercept or any(
            isinstance(design.alone(term), Factor | Cut) for term in design.terms
        )
        unpenalised = family.solved_by is not None and (family.dial is None or candidate.values == (0.0,))
        if not constant and ("intercept" not in family.options or candidate.components):
            raise InputError(f'Here the model "{name}" needs its intercept. Take "- 1" out of the formula.')
        design = replace(design, steady=unpenalised and candidate.components is None)
        learned = design.learned(sample)
        if learned.width > MOST_COLUMNS or learned.width * sample.size > MOST_CELLS:
            raise InputError(
                f"The formula makes {learned.width:,} columns of {sample.size:,} rows, and the limits are "
                f"{MOST_COLUMNS:,} columns and {MOST_CELLS:,.0f} cells. Use fewer products, or merge levels."
            )
        options = options if constant else {**options, "intercept": False}
        layout = learned.layout(sample.layout.classes)
        return OnTerms(**vars(replace(candidate, options=options)), design=design, layout=layout)

    @staticmethod
    def where_needed(
        candidate: Candidate, design: Design | None, schema: Schema, sample: Sample
    ) -> Candidate:
        """On the terms of any `design`, and with any exposure as the offset. Otherwise the candidate as it is."""
        if candidate.exposure is None:
            return candidate if design is None else OnTerms.around(candidate, design, sample)
        name = find(candidate.exposure, schema.number_names)
        if name is None:
            raise InputError(
                Keyword("exposure", candidate.exposure),
                " is not among the columns of numbers in use. ",
                suggest(candidate.exposure, schema.number_names) if schema.numbers else "There are none.",
            )
        if candidate.components:
            raise InputError(NO_COMPONENTS)
        if design is None:
            others = [
                own for own in plain_design(schema, recipe_of(sample), {}).variables if own.name != name
            ]
            design = Design.of(others, [[place] for place in range(len(others))], True)
        offset = Number(f"log({name})", (*column(schema.number_names.index(name)), ("log", 0.0)))
        return OnTerms.around(candidate, replace(design, offset=offset), sample)

    def shape(self, rows: int, layout: Layout) -> Shape:
        return super().shape(rows, self.layout)

    def fit_plain(self, train: Sample, values: Iterable[float]) -> Expanded:
        design = self.design.learned(train)
        terms = train.map(design.expand, design.layout(train.layout.classes))
        inner = super().fit_plain(terms, values)
        return Expanded(inner.values, inner.df, design, inner)
