import os
import pickle
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from fhat.numerics.compiled import kernel
from fhat.numerics.hashing import mix

MODULES = {
    "outer.py": "from fhat.numerics.compiled import kernel\nfrom fhat.numerics.middle import (\n    step,\n)\n"
    "@kernel\ndef twice(x):\n    return step(step(x))\n",
    "middle.py": "from fhat.numerics import far\nfrom fhat.numerics.compiled import inner\n"
    "@inner\ndef step(x):\n    return x + far.STEP\n",
    "far.py": "STEP = 1\n",
    "apart.py": "from fhat.numerics.compiled import kernel\n@kernel\ndef twice(x):\n    return x + 2\n",
}
PROGRAM = """
from fhat.numerics import apart, outer
for twice in (outer.twice, apart.twice):
    print(twice(0), sum(twice.stats.cache_hits.values()))
"""


def test_a_function_that_is_also_compiled_can_still_be_sent_to_a_worker():
    kernel(mix)
    assert pickle.loads(pickle.dumps(mix)) is mix


def test_an_upgrade_runs_new_code_and_compiles_only_what_changed(tmp_path):
    root, release, site = Path(__file__).parents[2], tmp_path / "release", tmp_path / "site"
    shutil.copytree(root / "src", release / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(root / name, release)
    # An environment of its own, in which pip replaces the older fhat as it would a user's. It borrows the libraries.
    venv.create(site)
    folders = {"base": site, "platbase": site}
    python = Path(sysconfig.get_path("scripts", "venv", folders), "python")
    packages = Path(sysconfig.get_path("purelib", "venv", folders))
    (packages / "libraries.pth").write_text("\n".join(path for path in sys.path if "-packages" in path))
    settings = os.environ | {"PYTHONPATH": "", "NUMBA_CACHE_DIR": ""}

    def run(*words):
        return subprocess.check_output([python, *words], cwd=tmp_path, env=settings, text=True).split()

    def install_and_run(changes):
        for name, text in changes.items():
            (release / "src" / "fhat" / "numerics" / name).write_text(text)
        run(
            "-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation", "--no-compile", release
        )
        return run("-c", PROGRAM)

    assert install_and_run(MODULES) == ["2", "0", "2", "0"]
    assert list(packages.glob("fhat/numerics/__pycache__/outer.twice*.nbi"))
    assert install_and_run({"far.py": "STEP = 50\n"}) == ["100", "0", "2", "1"]
