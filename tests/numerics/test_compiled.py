import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import fhat
from fhat.numerics.compiled import kernel
from fhat.numerics.hashing import mix

MODULES = {
    "outer.py": "from fhat.numerics.compiled import kernel\nfrom fhat.numerics.middle import (\n    step,\n)\n"
    "@kernel\ndef twice(x):\n    return step(step(x))\n",
    "middle.py": "from fhat.numerics import far\nfrom fhat.numerics.compiled import inner\n"
    "@inner\ndef step(x):\n    return x + far.STEP\n",
    "far.py": "STEP = 1\n",
}
PROGRAM = "from fhat.numerics.outer import twice; print(twice(0), sum(twice.stats.cache_hits.values()))"


def test_a_function_that_is_also_compiled_can_still_be_sent_to_a_worker():
    kernel(mix)
    assert pickle.loads(pickle.dumps(mix)) is mix


def test_an_upgrade_runs_new_code_and_compiles_only_what_changed(tmp_path):
    release, installed = tmp_path / "release", tmp_path / "site" / "fhat"
    shutil.copytree(Path(fhat.__file__).parent, release, ignore=shutil.ignore_patterns("__pycache__"))

    def install_and_run(changes):
        """As pip does, replace the source files and leave Numba's cache where it is."""
        for name, text in changes.items():
            (release / "numerics" / name).write_text(text)
        shutil.copytree(release, installed, dirs_exist_ok=True)
        settings = os.environ | {"PYTHONPATH": str(installed.parent), "NUMBA_CACHE_DIR": ""}
        return subprocess.check_output([sys.executable, "-c", PROGRAM], env=settings, text=True).split()

    assert install_and_run(MODULES) == ["2", "0"]
    assert install_and_run({"neighbours/tree.py": ""}) == ["2", "1"]
    assert install_and_run({"far.py": "STEP = 50\n"}) == ["100", "0"]
