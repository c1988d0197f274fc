"""A model's and a study's figures, by name. Importing this imports Altair."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from fhat.design.problem import Problem
from fhat.design.sample import Held, Sample
from fhat.errors import InputError, Keyword, no_such, suggest
from fhat.models import registry
from fhat.models.protocol.core import Core
from fhat.models.protocol.steps.transformed import on_scale
from fhat.present.figures.theme import Chart, Panels
from fhat.present.model import figures
from fhat.present.study.figures import OF_ALL, OF_ONE
from fhat.validation.losses import ranking

if TYPE_CHECKING:
    from fhat.api.model import Model
    from fhat.api.study import Study


def _check_options(figure: str, draw: Callable[..., Any], options: list[str]) -> None:
    """A figure's options are the parameters that have defaults."""
    known = [name for name, own in inspect.signature(draw).parameters.items() if own.default is not own.empty]
    for option in options:
        if option not in known:
            remedy = suggest(option, known) if known else "Leave it out."
            raise InputError(f'The figure "{figure}" has no option "{option}". {remedy}')


def _training(model: "Model", figure: str) -> Problem:
    if model.training is None or not len(model.training.rows):
        raise InputError(
            f'The figure "{figure}" needs the training rows, which this model does not hold. '
            "Fit it again on a table in memory."
        )
    return model.training


def _dial(model: "Model") -> Chart:
    if model.dial is None:
        raise InputError(f'The model "{model.name}" has no dial. Try "residuals" or "confusion".')
    if (curve := model.curve) is None:
        raise InputError(
            "This model does not hold its error along the dial. Fit it with ", Keyword(model.dial, "cv"), "."
        )
    loss = ranking(curve.candidate.ranked_by, model.fitted.schema.layout.classes)
    return figures.dial(curve, model.fitted.path.values[0], loss)


_OF_ANY: dict[str, Callable[["Model"], Chart]] = {
    "dial": _dial,
    "residuals": lambda model: figures.residuals(model.fitted, _training(model, "residuals").rows),
    "confusion": lambda model: figures.confusion(model.fitted, _training(model, "confusion").rows),
}


def plot_model(model: "Model", figure: str | None, options: dict[str, Any]) -> Chart | Panels:
    own = registry.family(model.name).figures
    tuned = model.curve is not None and len(model.curve.values) > 1
    usual = "dial" if tuned else "residuals" if model.classes is None else "confusion"
    # A model with its penalty at 0 lies off the end of its coefficient path.
    first = usual if model.value == 0 else next(iter(own), usual)
    asked, figure = figure, first if figure is None else figure
    every: dict[str, Callable[..., Any]] = {**_OF_ANY, **own}
    if (draw := every.get(figure)) is None:
        raise no_such("figure", figure, [*own, *_OF_ANY])
    _check_options(figure, draw, list(options))
    if figure not in own:
        return _OF_ANY[figure](model)
    core = Core.of(model.fitted)
    if "train" in inspect.signature(draw).parameters:
        train: Sample = Held([_training(model, figure).rows], model.fitted.schema.layout)
        train = train if core.transform is None else on_scale(train, core.transform.name)
        options = options | {"train": train.map(core.inputs, core.schema.layout)}
    if not (drawing := own[figure](core, **options)):
        if asked is None and model.training is not None:
            return _OF_ANY[usual](model)
        raise InputError(f'This model has nothing to draw in "{figure}". Try "residuals" or "confusion".')
    return figures.own(drawing)


def plot_study(study: "Study", figure: str, model: str | None, options: dict[str, Any]) -> Chart | Panels:
    own = study.curve(study.standing(model)).candidate.family.figures
    if figure in own and (model is not None or figure not in OF_ALL):
        replay = study.inspect(model).replay
        return plot_model(
            study.model.of(replay.problem, replay.curve.candidate, replay.path), figure, options
        )
    if (draw := (OF_ALL | OF_ONE).get(figure)) is None:
        raise no_such("figure", figure, [*OF_ALL, *OF_ONE, *own])
    given = [*options, "model"] if figure in OF_ALL and model is not None else [*options]
    _check_options(figure, draw, given)
    return draw(study if figure in OF_ALL else study.inspect(model), **options)
