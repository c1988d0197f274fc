"""A target of a few small whole numbers: amounts, such as a count or a rating, or codes for classes?"""

from dataclasses import replace
from itertools import combinations

import numpy as np

from fhat.design import roles
from fhat.design.problem import Problem
from fhat.errors import Keyword, Note, Remedy
from fhat.validation.dataset import Dataset

FEWEST_ROWS = 10
"""A value with fewer rows has no say."""
APART = 4.0
"""Two values are told apart by the inputs if their centres are this far apart, in squared standard deviations."""


def _distances(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """Squared Mahalanobis distances between the values' centres among the numeric inputs, and their errors."""
    numbers, target = problem.rows.numbers, problem.rows.target
    values, counts = np.unique(target, return_counts=True)
    values, counts = values[counts >= FEWEST_ROWS], counts[counts >= FEWEST_ROWS]
    if len(values) < 3 or not 0 < len(numbers) <= min(counts.sum() / 5, 200):
        return np.zeros((0, 0)), np.zeros((0, 0))
    width = np.where(problem.high > problem.low, problem.high - problem.low, 1.0)[:, None]
    means = np.nansum(numbers, axis=1) / np.maximum((numbers == numbers).sum(axis=1), 1)
    centres, scatter = [], np.zeros((len(numbers), len(numbers)))
    for value in values:
        own = np.nan_to_num((numbers[:, target == value] - means[:, None]) / width)
        centres.append(own.mean(axis=1))
        own -= centres[-1][:, None]
        scatter += own @ own.T
    precision = np.linalg.inv(scatter / (counts.sum() - len(values)) + 1e-6 * np.eye(len(numbers)))
    gaps = np.array(centres)[:, None] - np.array(centres)
    noise = 1 / counts[:, None] + 1 / counts
    distances = np.maximum(np.vecdot(gaps @ precision, gaps) - len(numbers) * noise, 0)
    return distances, np.sqrt(4 * distances * noise + 2 * len(numbers) * noise**2)


def _unordered(problem: Problem) -> bool:
    """If order means something, then of three values the outer two lie furthest apart among the inputs."""
    distances, errors = _distances(problem)
    wrong = []
    for low, middle, high in combinations(range(len(distances)), 3):
        inner = max((low, middle), (middle, high), key=distances.__getitem__)
        margin = max(distances[inner] / 4, 2.5 * np.hypot(errors[inner], errors[low, high]))
        wrong.append(distances[inner] > max(APART, distances[low, high] + margin))
    return bool(wrong) and sum(wrong) >= len(wrong) / 4


def with_task(data: Dataset) -> Dataset:
    """Take such a target as classes if its name or the inputs say so, and note the choice either way."""
    if not data.problem.few_values:
        return data
    name = data.problem.schema.target.name
    if roles.named_as_class(name):
        why = "its name suggests"
    elif _unordered(data.drawn):
        why = "their order means nothing to the inputs"
    else:
        remedy = Remedy(" If they stand for classes, give ", Keyword("task", "classification"), ".")
        return data.noting(Note(f'Took the few whole numbers in "{name}" as amounts.', remedy))
    remedy = Remedy(" If they are amounts, give ", Keyword("task", "regression"), ".")
    note = Note(f'Took the numbers in "{name}" as classes, as {why}.', remedy)
    return data.posed(replace(data.request, task="classification")).noting(note)
