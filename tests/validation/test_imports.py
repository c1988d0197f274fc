import subprocess
import sys


def test_least_squares_and_scoring_do_not_wait_for_numba():
    program = """
import sys, fhat
table = {"x": [1.0, 2, 3, 5, 2], "y": [1.0, 2, 4, 3, 7]}
print(fhat.score(table["y"], fhat.fit(table, "y").predict(table)).rows, "numba" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["5", "False"]
