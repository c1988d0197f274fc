"""What every benchmark shares: timing beside a peer in one run, and one way to print the ratio."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

shortfalls: list[str] = []


def best_time(
    work: Callable[[], Any], repeats: int = 5, patience: float = 4.0, slow: float = 20.0, least: float = 0.5
) -> tuple[float, Any]:
    """The fastest of a few runs, and the answer. The first run warms up, and counts only if it is fastest.

    Work that takes milliseconds is repeated for `least` seconds, since a few runs of it would mostly show noise.
    Work that takes over `slow` seconds is run once.
    """
    times: list[float] = []
    spent = 0.0
    while len(times) < 2 or spent < least or (len(times) <= repeats and spent < patience):
        start = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - start)
        spent += times[-1]
        if times[0] > slow:
            break
    return min(times), answer


def in_turns(works: Sequence[Callable[[], Any]], times: Sequence[float]) -> list[float]:
    """The fastest `times` so far, after each work has had 3 to 40 further turns.

    A shared machine can run at half speed for seconds at a time. Works that take turns meet the same spells.
    """
    best, start = list(times), time.perf_counter()
    for turn in range(40):
        if turn >= 3 and time.perf_counter() - start > 15:
            break
        best = [
            min(own, best_time(work, least=0.05, slow=0.05)[0]) for own, work in zip(best, works, strict=True)
        ]
    return best


def race(
    name: str,
    ours: Callable[[], Any],
    peers: dict[str, Callable[[], Any]],
    agree: Callable[[Any, Any], bool],
    must: float = 1.0,
    slow: float = 20.0,
) -> float:
    """Time fhat and each peer, check that their answers agree, and print the ratio to the fastest peer."""
    seconds, answer = best_time(ours)
    theirs = {}
    for peer, work in peers.items():
        theirs[peer], other = best_time(work, slow=slow)
        if not agree(answer, other):
            raise AssertionError(f"{name}: fhat and {peer} disagree")
    # Where a slow spell could change the verdict either way, all sides take turns. It can halve only quick work.
    times = [seconds, *theirs.values()]
    swing = 2 if max(times) < 0.01 else 1.4
    if must / swing < min(theirs.values()) / seconds < must * swing and max(times) < slow:
        seconds, *times = in_turns([ours, *peers.values()], times)
        theirs = dict(zip(peers, times, strict=True))
    ratio = min(theirs.values()) / seconds
    listed = ", ".join(f"{peer} {time:.3g} s" for peer, time in theirs.items())
    verdict(name, f"fhat {seconds:.3g} s | {listed} | {ratio:.2f}x (must {must:g}x)", ratio >= must)
    return ratio


def verdict(name: str, measured: str, holds: bool) -> None:
    print(f"{'ok   ' if holds else 'SHORT'} {name} | {measured}", flush=True)
    if not holds:
        shortfalls.append(name)


def peak_memory(program: str) -> tuple[str, float]:
    """Run Python source in a process of its own. Returns what it printed, and its peak memory in MB."""
    probe = "\nprint([line.split()[1] for line in open('/proc/self/status') if line.startswith('VmHWM')][0])"
    done = subprocess.run(
        [sys.executable, "-c", program + probe], stdout=subprocess.PIPE, text=True, check=True
    )
    printed, _, kilobytes = done.stdout.strip().rpartition("\n")
    return printed, int(kilobytes) / 1024


def finish() -> None:
    """Exit 1 if any row fell short."""
    sys.exit(bool(shortfalls))
