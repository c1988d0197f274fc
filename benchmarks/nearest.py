"""`fhat.nearest` against the fastest exhaustive and tree searches, each timed from the arrays to the answer.

python -m benchmarks.nearest [WORD ...]     runs the rows whose names hold every word
"""

import platform
import sys

import faiss
import numpy as np
from pykdtree.kdtree import KDTree
from scipy.spatial import cKDTree
from sklearn.neighbors import NearestNeighbors

import fhat
from benchmarks.harness import finish, race


def scikit_learn(points, queries, k, metric):
    return NearestNeighbors(n_neighbors=k, metric=metric, n_jobs=-1).fit(points).kneighbors(queries)


def intelex(points, queries, k, metric):
    from sklearnex.neighbors import NearestNeighbors

    return NearestNeighbors(n_neighbors=k, metric=metric).fit(points).kneighbors(queries)


def faiss_flat(points, queries, k, metric):
    kind = faiss.METRIC_L1 if metric == "manhattan" else faiss.METRIC_L2
    found, indices = faiss.knn(queries.astype(np.float32), points.astype(np.float32), k, metric=kind)
    return found if metric == "manhattan" else np.sqrt(found), indices


def pykdtree(points, queries, k, metric):
    return KDTree(points).query(queries, k)


def scipy_tree(points, queries, k, metric):
    tree = cKDTree(points, balanced_tree=False)
    return tree.query(queries, k, p=1 if metric == "manhattan" else 2, workers=-1)


PEERS = {"scikit-learn": scikit_learn, "FAISS": faiss_flat, "pykdtree": pykdtree, "cKDTree": scipy_tree}
if platform.machine() == "x86_64":
    PEERS["intelex"] = intelex


def normal(random, rows, columns):
    return random.normal(size=(rows, columns))


def duplicated(random, rows, columns):
    return random.integers(3, size=(rows, columns)).astype(float)


def clustered(random, rows, columns):
    return 10 * normal(random, 50, columns)[random.integers(50, size=rows)] + normal(random, rows, columns)


def outlying(random, rows, columns):
    return normal(random, rows, columns) * np.where(random.random((rows, 1)) < 0.001, 1e6, 1)


def unscaled(random, rows, columns):
    return normal(random, rows, columns) * np.logspace(-2, 3, columns)


BRUTE, TREES = ["intelex", "FAISS", "scikit-learn"], ["pykdtree", "cKDTree"]
ROWS = [  # data, points, columns, queries, k, metric, peers, the ratio that must hold
    (normal, 100_000, 16, 10_000, 10, "euclidean", BRUTE, 3),
    (normal, 100_000, 16, 10_000, 100, "euclidean", BRUTE[:2], 2),
    (normal, 100_000, 8, 10_000, 10, "euclidean", ["intelex", "pykdtree"], 2),
    (normal, 20_000, 784, 2_000, 10, "euclidean", ["intelex", "scikit-learn"], 2),
    (normal, 20_000, 784, 2_000, 10, "euclidean", ["FAISS"], 1),  # FAISS is float32 throughout, so not exact
    (normal, 200_000, 2, 100_000, 10, "euclidean", TREES, 1.1),
    (normal, 1_000_000, 3, 500_000, 10, "euclidean", TREES, 2),
    (normal, 100_000, 16, 2_000, 10, "manhattan", BRUTE, 1),
    (normal, 200_000, 3, 100_000, 10, "manhattan", ["cKDTree"], 1),
    (duplicated, 100_000, 5, 10_000, 10, "euclidean", ["intelex", *TREES], 1),
    (clustered, 100_000, 16, 10_000, 10, "euclidean", ["intelex", *TREES], 1),
    (outlying, 100_000, 16, 10_000, 10, "euclidean", ["intelex"], 1),
    (unscaled, 100_000, 16, 10_000, 10, "euclidean", ["intelex", *TREES], 1),
]


def run(name, data, rows, columns, count, k, metric, peers, must):
    values = data(np.random.default_rng(0), rows + count, columns)
    points, queries = values[:rows], values[rows:]

    def agree(ours, theirs):
        """Peers break ties their own way and FAISS rounds to float32, so their rows are measured afresh."""
        for place in range(k):
            gaps = points[theirs[1][:, place]] - queries
            distances = np.linalg.norm(gaps, 1 if metric == "manhattan" else 2, axis=1)
            if not np.allclose(ours[0][:, place], distances, rtol=1e-5, atol=0):
                return False
        return data is duplicated or np.mean(ours[1] == theirs[1]) > 0.999

    others = {
        peer: lambda peer=peer: PEERS[peer](points, queries, k, metric) for peer in peers if peer in PEERS
    }
    race(name, lambda: fhat.nearest(points, queries, k, metric), others, agree, must, slow=4.0)


if __name__ == "__main__":
    for row in ROWS:
        data, rows, columns, count, k, metric, *_ = row
        name = f"nearest, {data.__name__} {rows:,} x {columns}, {count:,} queries, k={k}, {metric}"
        if all(word in name for word in sys.argv[1:]):
            run(name, *row)
    finish()
