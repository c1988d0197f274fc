"""One small model of every kind. Run once for each format version, to make the files that must always open:

python -m tests.store.examples tests/store/format3
"""

import json
import math
import sys
from pathlib import Path

import fhat

FORMULA = "log(y) ~ poly(a, 2) + cut(b, 3) + g * a"
MODELS = {
    "baseline": {"target": "y", "model": "baseline"},
    "linear": {"target": "y", "model": "linear"},
    "linear-classes": {"target": "kind", "model": "linear"},
    "ridge": {"target": "y", "model": "ridge", "penalty": 3},
    "polynomial": {"target": "y", "model": "polynomial", "degree": 3},
    "step": {"target": "y", "model": "step", "bins": 3},
    "knn": {"target": "y", "model": "knn", "k": 4, "weights": "distance"},
    "knn-classes": {"target": "kind", "model": "knn", "k": 5, "metric": "manhattan"},
    "logistic": {"target": "sold", "model": "logistic"},
    "lda": {"target": "kind", "model": "lda"},
    "qda": {"target": "sold", "model": "qda", "shrinkage": 0.2},
    "naive-bayes": {"target": "kind", "model": "naive-bayes"},
    "components": {"target": "y", "model": "ridge", "penalty": 1, "components": 2},
    "formula": {"formula": FORMULA},
    "lasso": {"target": "y", "model": "lasso", "penalty": 3, "mix": 0.5},
    "subset": {"target": "y", "model": "subset", "size": 2},
    "poisson": {"target": "sold", "model": "poisson", "task": "regression"},
    "spline": {"target": "y", "model": "spline"},
    "spline-classes": {"target": "kind", "model": "spline"},
    "kernel": {"target": "sold", "model": "kernel", "costs": {1: 3}},
    "tree": {"target": "kind", "model": "tree", "leaves": 4},
    "forest": {"target": "y", "model": "forest", "trees": 3},
    "boosting": {"target": "kind", "model": "boosting", "trees": 5, "depth": 2},
    "logged": {"target": "y", "model": "boosting", "trees": 5, "depth": 2, "transform": "log"},
    "splines-formula": {"formula": "y ~ ns(a, 3) + bs(b, 4)"},
    "blend": {"target": "y", "use": "blend", "models": {"linear": None, "step": 3, "blend": None}},
}
FEATURES = ["a", "b", "g", "flag"]
NEW_ROWS = {
    "a": [0.3, -1.2, None, 5.0],
    "b": [2.0, 7.5, 4.0, 1.0],
    "g": ["north", "süd", "west", "never seen"],
    "flag": [True, False, True, None],
}


def training():
    rows = range(60)
    a = [round(2 * math.sin(1.7 * row), 3) for row in rows]
    b = [round(5 + 4 * math.cos(0.9 * row), 3) for row in rows]
    noise = [math.sin(row * row) for row in rows]
    return {
        "a": a,
        "b": b,
        "g": [("north", "süd", "west")[row % 3] for row in rows],
        "flag": [row % 5 < 2 for row in rows],
        "y": [round(9 + a[row] + a[row] ** 2 + b[row] / 2 + row % 3 + noise[row], 3) for row in rows],
        "kind": [("low", "mid", "high")[sum(a[row] + noise[row] > cut for cut in (-1, 1))] for row in rows],
        "sold": [int(a[row] + 2 * noise[row] > 0) for row in rows],
    }


def fitted(name):
    keywords = MODELS[name] | ({} if "formula" in MODELS[name] else {"features": FEATURES})
    return (
        fhat.compare(training(), **keywords).model if "use" in keywords else fhat.fit(training(), **keywords)
    )


def answers(model):
    answer = model.answer(NEW_ROWS)
    return {
        "predictions": answer.predictions.tolist(),
        "probabilities": None if answer.probabilities is None else answer.probabilities.tolist(),
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir()  # a format's files are never made again
    expected = {}
    for name in MODELS:
        model = fitted(name)
        model.save(folder / f"{name}.fhat")
        expected[name] = answers(model)
    lines = (f"{json.dumps(name)}: {json.dumps(found)}" for name, found in expected.items())
    (folder / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
