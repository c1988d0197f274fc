"""What polynomials and steps share: how many terms a table has room for, when each number gets several."""

from fhat.models.protocol.family import Shape

SEARCHED_TERMS = 1000
"""A default search stops here. Values that the user gives may go up to MOST_TERMS."""
MOST_TERMS = 4000


def terms_allowed(shape: Shape, terms: int) -> int:
    """How many terms each numeric column may have, if there are to be at most `terms` in all."""
    layout = shape.layout
    return (terms - layout.width + layout.numbers) // max(layout.numbers, 1)


def additive_objection(shape: Shape) -> str | None:
    if not shape.layout.numbers:
        return "it bends numeric columns, and there are none"
    if terms_allowed(shape, shape.rows - 2) < 2:
        return "with two terms for each numeric column it would have more terms than rows"
    if terms_allowed(shape, SEARCHED_TERMS) < 2:
        return f"with two terms for each numeric column it would have over {SEARCHED_TERMS:,} terms"
    return None
