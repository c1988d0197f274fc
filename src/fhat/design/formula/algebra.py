"""R's algebra of terms: + adds, - removes, : multiplies, and *, / and ^ are short for sums of products."""

from collections.abc import Sequence
from dataclasses import dataclass

from fhat.design.formula.parser import Node
from fhat.errors import InputError

MOST_PRODUCTS = 2000
"""A formula may multiply out to this many terms, besides those that "." stands for."""

Terms = dict[frozenset[int], None]
"""An ordered set. Each term is the places of its variables."""


@dataclass(frozen=True)
class Expansion:
    variables: tuple[Node, ...]
    terms: tuple[tuple[int, ...], ...]
    """Single variables first, then pairs, and so on."""
    intercept: bool


class _Expander:
    def __init__(self, dot: Sequence[str]) -> None:
        self.dot, self.intercept, self.work = dot, True, 0
        self.places: dict[Node, int] = {}

    def spend(self, work: int, size: int) -> None:
        self.work += work
        if size > MOST_PRODUCTS + len(self.dot) or self.work > 500 * MOST_PRODUCTS:
            raise InputError(
                f"The formula multiplies out to over {MOST_PRODUCTS:,} terms. Use fewer products."
            )

    def times(self, left: Terms, right: Terms) -> Terms:
        found: Terms = {}
        for one in left:
            found |= dict.fromkeys(one | other for other in right)
            self.spend(len(right), len(found))
        return found

    def single(self, variables: Sequence[Node]) -> Terms:
        self.spend(len(variables), 0)
        return {frozenset([self.places.setdefault(node, len(self.places))]): None for node in variables}

    def terms(self, node: Node, adding: bool = True) -> Terms:
        if node.kind == "number":
            if node.word not in ("0", "1"):
                raise InputError(
                    f"The number {node.word} is no term. Put arithmetic inside I(), as in I(2 * x), or a column's "
                    "name in backticks."
                )
            self.intercept = (node.word == "1") == adding
            return {}
        if node.kind != "terms":
            return self.single([node])
        if node.word == ".":
            return self.single([Node("name", name) for name in self.dot])
        if node.word == "sum":
            found: Terms = {}
            for part in node.parts:
                for term in self.terms(part.parts[0], adding == (part.word == "+")):
                    found.pop(term, None) if part.word == "-" else found.setdefault(term)
            return found
        if node.word in ("^", "**"):
            return self.power(node, adding)
        left, right = (self.terms(part, adding) for part in node.parts)
        if not left or not right:
            raise InputError(f'The formula has "{node.word}" with no term on one side. Put a column there.')
        if node.word == "/":
            return left | self.times({frozenset().union(*left): None}, right)
        if node.word == "in":
            return self.times(left, {frozenset().union(*right): None})
        if node.word not in (":", "*"):
            raise InputError(f'A formula cannot hold "{node.word}". Join terms with +, -, :, *, / or ^.')
        return (left | right if node.word == "*" else {}) | self.times(left, right)

    def power(self, node: Node, adding: bool) -> Terms:
        base, power = self.terms(node.parts[0], adding), node.parts[1]
        if power.kind != "number" or not power.word.isdecimal() or not 0 < float(power.word) < 100:
            raise InputError('After "^" a formula needs a small whole number, as in (a + b + c)^2.')
        if len(base) == 1 and int(power.word) > 1:  # R would quietly fit the plain column
            raise InputError(
                f'Between terms "^" means interactions, so on one column it does nothing. For a power, write '
                f"I(x^{power.word}) or poly(x, {power.word})."
            )
        found = base
        for _ in range(int(power.word) - 1):
            found = self.times(base, found)
        return found


def expand(tree: Node, dot: Sequence[str]) -> Expansion:
    """`dot` is the columns that "." stands for."""
    expander = _Expander(dot)
    terms = sorted(expander.terms(tree), key=len)
    expander.spend(0, len(terms))
    used = {old: new for new, old in enumerate(sorted(set().union(*terms)))}
    variables = tuple(node for node, place in expander.places.items() if place in used)
    return Expansion(
        variables, tuple(tuple(used[place] for place in sorted(term)) for term in terms), expander.intercept
    )
