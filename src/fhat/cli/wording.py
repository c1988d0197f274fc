"""On the command line, a message names the running command's option where Python would name a keyword."""

from dataclasses import dataclass
from typing import Any

from typer.core import TyperGroup

from fhat.cli.models import FittingCommand
from fhat.errors import Door, InputError, worded
from fhat.present.repeat import option


@dataclass(frozen=True)
class _Options:
    """The running command's options. They are looked up only when a message names one."""

    context: Any

    def __contains__(self, name: object) -> bool:
        command = self.context.command.get_command(self.context, self.context.invoked_subcommand)
        if isinstance(command, FittingCommand):
            command.load_models()
        return any(each.name == name for each in command.get_params(self.context))


class Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """Whatever a command prints, writes or refuses is worded for the command line."""
        with Door(lambda keyword: option(keyword.name, keyword.value), _Options(ctx)).in_use():
            try:
                return super().invoke(ctx)
            except InputError as refusal:
                raise InputError(worded(refusal.note)) from None
