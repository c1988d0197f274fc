"""On the command line, the way out of a refusal is one of the running command's options."""

from dataclasses import dataclass
from typing import Any

from fhat.errors import Door
from fhat.present.repeat import option


@dataclass(frozen=True)
class _Options:
    """Those of the command that was asked for. They are listed only when a message names one."""

    context: Any

    def __contains__(self, name: object) -> bool:
        command = self.context.command.get_command(self.context, self.context.invoked_subcommand)
        return any(each.name == name for each in command.get_params(self.context))


def command_line(context: Any) -> Door:
    """`context` is that of `fhat` itself, once the command is known."""
    return Door(lambda keyword: option(keyword.name, keyword.value), _Options(context))
