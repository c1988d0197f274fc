"""Rows that belong together, such as a patient's visits, where the user has not said so."""

import numpy as np

from fhat.design import roles
from fhat.errors import Keyword, Note, Remedy
from fhat.validation.dataset import Dataset


def with_groups(data: Dataset) -> Dataset:
    """Take an identifier that several rows share as the group. Of several, take the one with the most values."""
    names = [name for name, why in data.problem.excluded.items() if why == roles.IDENTIFIER]
    if not names or data.request.group is not None or data.request.time is not None:
        return data
    found = {}
    for name, labels in zip(names, data.labels(names), strict=True):
        sizes = np.unique(labels, return_counts=True)[1]
        # A draw may hold no two rows of any group, though the whole table does.
        if (sizes.max() > 1 or len(labels) < data.size) and sizes.max() <= len(labels) / 5:
            found[name] = len(sizes)
    if not found:
        return data
    name = max(sorted(found), key=found.__getitem__)
    note = Note(
        f'Several rows share each "{name}", so they were kept in one fold, and the error is for new values '
        f'of "{name}".',
        Remedy(" To treat the rows as unrelated, name it in ", Keyword("drop"), "."),
    )
    return data.grouped(name).noting(note)
