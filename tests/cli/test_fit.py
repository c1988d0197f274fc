import io
import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fhat


def test_fit_then_predict_then_explain(run_fhat, tmp_path):
    random = np.random.default_rng(0)
    x = random.uniform(0, 9, 60)
    y = (x - 3) ** 2 + random.normal(size=60)
    pd.DataFrame({"engine size": x, "y": y}).to_csv(tmp_path / "cars.csv", index=False)
    (tmp_path / "new.csv").write_text("engine size\n1\n5\n")
    expected = np.polyval(np.polyfit(x, y, 2), [1, 5])

    fitted = run_fhat(
        "fit", "cars.csv", "--formula", "y ~ poly(`engine size`, 2)", "--save", "m.fhat", cwd=tmp_path
    )
    assert "poly(engine size, 2)2" in fitted.stdout and "R² is" in fitted.stdout
    predicted = run_fhat("predict", "m.fhat", "new.csv", cwd=tmp_path)
    assert_allclose(pd.read_csv(io.StringIO(predicted.stdout))["prediction"], expected)
    explained = run_fhat("explain", "m.fhat", "new.csv", "--row", 1, cwd=tmp_path).stdout
    assert "line 3 of new.csv" in explained and f"{expected[1]:.6g}" in explained
    beyond = run_fhat("explain", "m.fhat", "new.csv", "--row", 2, cwd=tmp_path)
    assert beyond.returncode == 2 and "from 0 to 1" in beyond.stderr

    words = "fit", "cars.csv", "--target", "y", "--errors", "hc3", "--diagnostics", "--json"
    found = json.loads(run_fhat(*words, cwd=tmp_path).stdout)
    assert_allclose([row["estimate"] for row in found["coefficients"]], np.polyfit(x, y, 1)[::-1])
    assert "HC3" in found["cautions"][0]
    assert found["vif"][0]["vif"] == pytest.approx(1) and len(found["influential"]) == 5


def test_the_notes_name_options(run_fhat):
    done = run_fhat("fit", "-", "--target", "y", input="x,y\n1,2\n2,3.5\n,4\n4,4.4\n7,7\n")
    assert "--missing fill keeps them" in done.stdout


def test_the_model_is_saved_though_nothing_reads_the_summary(tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n1,2\n2,3.5\n4,4.4\n7,7\n")
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-u", "-m", "fhat", "fit", "t.csv", "--target", "y", "--save", "m.fhat"]
    subprocess.run(command, stdout=writer, cwd=tmp_path, timeout=300)
    os.close(writer)
    assert fhat.load(tmp_path / "m.fhat").rows == 4
