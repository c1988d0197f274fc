"""Exact neighbour search, and the averages that k-nearest neighbours takes over it.

`index` merges identical points (`merging`), lays them out (`layout`) and picks a search: `tree`, or `screen`
on a `grid` of integers, with `pruning`. Either gives `candidates`, which `ranking` turns into the answer of
`nearest`, and `weighing` into the predictions of `average`. `checks` refuses bad input to both, and the kernels
sort with `sorting`. For a few very wide points, `products` stands in for the index. For points that are spread over
partitions, `partitioned` merges each partition's nearest.
"""

from fhat.numerics.neighbours.average import WEIGHTS, LocalAverage
from fhat.numerics.neighbours.index import METRICS
from fhat.numerics.neighbours.ranking import nearest

__all__ = ["METRICS", "WEIGHTS", "LocalAverage", "nearest"]
