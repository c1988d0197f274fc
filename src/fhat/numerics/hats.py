"""Hat functions: the sparse matrix X whose product with heights at knots joins those heights by straight lines.

A row has at most two entries for each curve, four for each surface and one for each set of levels. So X'WX costs
the same however many knots and levels there are. A column of X is called a slot.
"""

from dataclasses import dataclass

import numpy as np

from fhat.numerics.compiled import kernel


def plain(array: np.ndarray) -> np.ndarray:
    """Writable float64 in C order, so that each kernel is compiled once. `np.require` takes longer than they do."""
    return (
        array if array.flags.carray and array.dtype == np.float64 else np.array(array, np.float64, order="C")
    )


@kernel
def _fill(
    places: np.ndarray, terms: np.ndarray, ends: np.ndarray, slots: np.ndarray, weights: np.ndarray
) -> None:
    at = np.uint64(0)  # unsigned, so that indexing need not allow for counting from the end
    for row in range(places.shape[1]):
        for term in range(len(terms)):
            one, across = places[np.uint64(terms[term, 1]), row], terms[term, 3]
            up = one - int(one)
            # An entry of weight 0 is written and then overwritten, which is quicker than testing for it.
            if not across:
                slots[at], weights[at] = terms[term, 0] + int(one), 1 - up
                at += np.uint64(1)
                slots[at], weights[at] = terms[term, 0] + int(one) + 1, up
                at += np.uint64(up > 0)
                continue
            two = places[np.uint64(terms[term, 2]), row]
            slot, right = terms[term, 0] + int(one) * across + int(two), two - int(two)
            for step, weight in ((0, 1 - up), (across, up)):
                slots[at], weights[at] = slot + step, weight * (1 - right)
                at += np.uint64(weight > 0)
                slots[at], weights[at] = slot + step + 1, weight * right
                at += np.uint64(weight * right > 0)
        ends[row + 1] = at


@kernel
def _cross(ends: np.ndarray, slots: np.ndarray, weights: np.ndarray, by: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(by)):
        own, sizes = slots[ends[row] : ends[row + 1]], weights[ends[row] : ends[row + 1]]
        for entry in range(len(own)):
            line, size = out[own[entry]], sizes[entry] * by[row]
            for other in range(entry):
                line[own[other]] += size * sizes[other]
            line[own[entry]] += 0.5 * size * sizes[entry]


@kernel
def _multiply(
    ends: np.ndarray, slots: np.ndarray, weights: np.ndarray, by: np.ndarray, out: np.ndarray, turned: bool
) -> None:
    for line in range(len(by)):
        given, found = by[line], out[line]
        for row in range(len(ends) - 1):
            own, sizes = slots[ends[row] : ends[row + 1]], weights[ends[row] : ends[row + 1]]
            if turned:
                size = given[row]
                for entry in range(len(own)):
                    found[own[entry]] += sizes[entry] * size
            else:
                total = 0.0
                for entry in range(len(own)):
                    total += sizes[entry] * given[own[entry]]
                found[row] = total


@dataclass(frozen=True, eq=False)
class Hats:
    """X, in compressed sparse rows."""

    ends: np.ndarray
    slots: np.ndarray
    weights: np.ndarray
    width: int

    @staticmethod
    def of(places: np.ndarray, terms: np.ndarray, width: int) -> "Hats":
        """`places` is (axes, rows): 2.25 is a quarter of the way from an axis's third knot to its fourth.

        Each of `terms` holds its first slot, its axis, and for a surface its second axis and that one's slots.
        """
        rows = places.shape[1]
        room = rows * 2 * (len(terms) + np.count_nonzero(terms[:, 3])) + 1
        hats = Hats(np.zeros(rows + 1, np.int64), np.empty(room, np.uint32), np.empty(room), width)
        _fill(places, terms, hats.ends, hats.slots, hats.weights)
        return hats

    def half_cross(self, weights: np.ndarray) -> np.ndarray:
        """The lower triangle L for which X' diag(weights) X = L + L'."""
        out = np.zeros((self.width, self.width))
        _cross(self.ends, self.slots, self.weights, weights, out)
        return out

    def dense(self) -> np.ndarray:
        """(rows, slots)."""
        counts, stop = np.diff(self.ends), self.ends[-1]
        out = np.zeros((len(counts), self.width))
        out[np.repeat(np.arange(len(counts)), counts), self.slots[:stop]] = self.weights[:stop]
        return out

    def times(self, heights: np.ndarray) -> np.ndarray:
        """(lines, slots) to (lines, rows)."""
        return self._product(heights, len(self.ends) - 1, False)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """(lines, rows) to (lines, slots)."""
        return self._product(values, self.width, True)

    def _product(self, by: np.ndarray, size: int, turned: bool) -> np.ndarray:
        out = np.zeros((len(by), size))
        _multiply(self.ends, self.slots, self.weights, plain(by), out, turned)
        return out
