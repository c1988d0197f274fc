"""The first row of `nearest`, with fhat compiled for plain AVX2, as on most x86 laptops."""

import os
import platform

if __name__ == "__main__" and platform.machine() in ("x86_64", "AMD64"):
    # A processor's name alone would keep the host's own features, AVX-512 among them.
    os.environ |= {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""}

    from benchmarks.harness import finish
    from benchmarks.nearest import ROWS, run

    run("nearest on AVX2, normal 100,000 x 16, 10,000 queries, k=10", *ROWS[0][:6], ["scikit-learn"], 3)
    finish()
