"""A first comparison compiles on two cores.

Numba compiles one loop at a time. So while the command starts on the readable models, a second process fits the
others to a small table, and leaves their loops in the cache for the command to find.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from fhat.numerics import compiling


@contextmanager
def alongside() -> Iterator[None]:
    """Starts that process if, and when, the first loop has to be compiled."""
    started: list[subprocess.Popen[bytes]] = []

    def start() -> None:
        from fhat.numerics import threads

        if not started and threads.count() > 1:
            quiet = subprocess.DEVNULL
            command = [sys.executable, "-P", "-m", __name__]
            started.append(
                stack.enter_context(subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet))
            )
            stack.callback(started[0].kill)

    with ExitStack() as stack:
        compiling.listeners.append(start)
        stack.callback(compiling.listeners.remove, start)
        yield


def _compile() -> None:
    import numpy as np

    from fhat.models import registry
    from fhat.models.arrays import fit_path
    from fhat.models.protocol.family import READABLE

    inputs = np.random.default_rng(0).normal(size=(300, 6))
    for family in registry.families("regression"):
        if family.readability > READABLE and not family.combines:
            fit_path(family.name, inputs, inputs[:, 0]).predict(inputs)


if __name__ == "__main__":
    _compile()
