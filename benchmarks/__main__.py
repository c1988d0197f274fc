"""Run every benchmark, each in a process of its own, or only those that are named. Exits 1 if any fell short."""

import pkgutil
import subprocess
import sys
from pathlib import Path

every = [found.name for found in pkgutil.iter_modules([str(Path(__file__).parent)])]
short = []
for name in sys.argv[1:] or [name for name in every if name not in ("__main__", "harness", "reference")]:
    print(f"\n== {name}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
        short.append(name)
sys.exit(f"\nFell short: {', '.join(short)}" if short else 0)
