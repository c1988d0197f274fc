"""The simulated tables that the table page offers to try. Each one's name is its token in the workspace."""

import numpy as np
import polars as pl

from fhat import worlds
from fhat.lab.tables.workspace import Workspace

_ROWS = 400
# Each world, and the Python that makes it: an example's file is on nobody's disk but the lab's.
WORLDS: dict[str, tuple[worlds.Regression | worlds.Mixture, str]] = {
    "curve": (worlds.Regression(worlds.curved, p=3, noise=0.4), "Regression(worlds.curved, p=3, noise=0.4)"),
    "noise": (worlds.Regression(lambda X: np.zeros(len(X)), p=3), "Regression(lambda X: 0, p=3, noise=1)"),
    "blobs": (worlds.gaussians(separation=2, overlap=1), "gaussians(separation=2, overlap=1)"),
}


def lay_out(workspace: Workspace) -> None:
    for name, (world, _) in WORLDS.items():
        X, y = world.sample(_ROWS)
        columns = {f"x{position + 1}": column.round(4) for position, column in enumerate(X.T)}
        columns["y"] = np.array(["blue", "orange"])[y] if world.classes else y.round(4)
        pl.DataFrame(columns).write_csv(place := workspace.place_for(f"{name}.csv"))
        workspace.keep(place, name)


def python(example: str) -> str:
    world, source = WORLDS[example]
    answers = '["orange" if each else "blue" for each in y]' if world.classes else "y.round(4)"
    return f"""\
import polars as pl
from fhat import worlds

X, y = worlds.{source}.sample({_ROWS})
columns = {{f"x{{j + 1}}": column.round(4) for j, column in enumerate(X.T)}}
columns["y"] = {answers}
table = pl.DataFrame(columns)
"""
