"""A comparison's models by name, each fitted on all rows when it is first asked for."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from fhat.api.model import Model
from fhat.design.sample import Held
from fhat.errors import InputError, Keyword
from fhat.numerics.threads import serial_blas

if TYPE_CHECKING:
    from fhat.api.study import Study

CHOSEN = "Its setting was chosen by a comparison on these rows."


class NoSuchContender(InputError, KeyError):
    """Both a refusal and what a mapping must raise."""

    __str__ = InputError.__str__


class Contenders(Mapping[str, Model]):
    def __init__(self, study: "Study") -> None:
        self.study, self.fitted = study, {study.used.key: study.model}

    def __iter__(self) -> Iterator[str]:
        return (standing.key for standing in self.study.standings)

    def __len__(self) -> int:
        return len(self.study.standings)

    def __contains__(self, name: object) -> bool:
        return any(name in (standing.key, standing.model) for standing in self.study.standings)

    def __repr__(self) -> str:
        return f"The models of a comparison, by name: {', '.join(self)}"

    def __getitem__(self, name: str) -> Model:
        study, problem = self.study, self.study.model.training
        try:
            standing = study.standing(name)
        except InputError as error:
            raise NoSuchContender(error.note) from None
        if standing.key not in self.fitted:
            if problem is None:
                raise InputError(
                    "That needs the rows in memory. Compare again with ", Keyword("use", name), "."
                )
            curve, value = study.curve(standing), np.nan if standing.value is None else standing.value
            with serial_blas():  # the curve's own fits left out any rows that were kept back for a test
                path = (curve if study.problem is problem else curve.candidate).fit(
                    Held([problem.rows], problem.schema.layout), [value]
                )
            notes = (CHOSEN,) if standing.dial or curve.candidate.family.combines else ()
            rehearsal = study.model.rehearsal and replace(
                study.model.rehearsal, candidate=curve.candidate, value=value, kept=curve.held_out
            )
            model = Model.of(problem, curve.candidate, path, notes).cautioning(study.model.fitted.caveats)
            self.fitted[standing.key] = model.prepared(study.decision, rehearsal)
        return self.fitted[standing.key]
