import subprocess
import sys

import pytest

PROGRAM = """
import multiprocessing, numpy, pandas, fhat
frame = pandas.DataFrame(numpy.random.default_rng(0).normal(size=(3000, 2)), columns=["x", "y"])
frame.to_csv("table.csv", index=False)

def attempt(job):
    try:
        eval(job)
        return "works"
    except fhat.InputError as error:
        return "spawn" if "spawn" in str(error) else str(error)

jobs = ['fhat.fit("table.csv", "y")', 'fhat.fit(frame.to_dict("list"), "y").coefficients()', 'fhat.fit(frame, "y")']
attempt(jobs[0])
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(*pool.map_async(attempt, jobs).get(60))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_forked_child_works_or_says_to_use_spawn(tmp_path):
    said = subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=tmp_path, text=True)
    assert said.split() == ["spawn", "spawn", "works"]
