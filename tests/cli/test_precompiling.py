import subprocess

import psutil

from fhat.cli import precompiling
from fhat.numerics import compiling


def test_one_process_starts_at_the_first_compilation_and_ends_with_the_command(monkeypatch):
    monkeypatch.setenv("FHAT_THREADS", "2")
    before, listeners = set(psutil.Process().children()), list(compiling.listeners)
    with precompiling.alongside():
        assert set(psutil.Process().children()) == before
        compiling.listeners[-1]()
        compiling.listeners[-1]()
        (started,) = set(psutil.Process().children()) - before
        command = started.cmdline()
    assert not started.is_running() and compiling.listeners == listeners
    assert subprocess.run(command).returncode == 0
