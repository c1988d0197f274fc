"""The models' dials and options, as options of the commands that fit."""

from typing import Any

import typer
from typer.core import TyperCommand

from fhat.cli.options import VALUES, numbers, optional, with_keywords


def _options() -> list[Any]:
    from fhat.models import registry

    uses: dict[str, dict[str, list[str]]] = {}
    switches = set()
    for family in registry.families():
        meanings = {family.dial.name: f"{family.dial.meaning}; give {VALUES}"} if family.dial else {}
        for name, own in family.options.items():
            default = "" if own.default is None else f" (default {own.default})"
            if isinstance(own.default, bool):
                switches.add(name)
            meanings[name] = f"{own.meaning}{'' if name in switches else f': {own.allowed}'}{default}"
        for name, meaning in meanings.items():
            uses.setdefault(name, {}).setdefault(meaning, []).append(family.name)
    group = {}
    for name, own_uses in uses.items():
        said = " ".join(f"For {', '.join(models)}, {meaning}." for meaning, models in own_uses.items())
        flag = name.replace("_", "-")
        switch = optional(bool, said, None, f"--{flag}/--no-{flag}")
        group[name] = switch if name in switches else numbers(said, "X", f"--{flag}")
    carrier = typer.Typer(add_completion=False)  # Typer makes options only as the parameters of a command
    carrier.command()(with_keywords(**group)(lambda **keywords: None))
    return typer.main.get_command(carrier).params


class FittingCommand(TyperCommand):
    """Finding the models' options imports every model, so it waits until a word may be one of them."""

    def load_models(self) -> None:
        from fhat.models import registry

        if self.epilog is None:
            self.params += _options()
            self.epilog = f"The models are {', '.join(own.name for own in registry.families())}."

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        known = {flag for own in self.params for flag in (*own.opts, *own.secondary_opts)}
        if any(word.startswith("--") and word.partition("=")[0] not in known for word in args):
            self.load_models()
        return super().parse_args(ctx, args)
