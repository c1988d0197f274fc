"""How good a compared model is, in the terms that suit its problem: a number, a rare class, or classes alike."""

from dataclasses import dataclass

import numpy as np

from fhat.document import Fact
from fhat.errors import Keyword, Note, Remedy, counted
from fhat.models.protocol.family import READABLE
from fhat.plain import large, number, percent
from fhat.present.model.decision import chance, cutoff, rule
from fhat.present.study import cautions
from fhat.validation.confusion import found_in_top, roc_curve
from fhat.validation.findings import Findings
from fhat.validation.intervals import Z, in_blocks, standard_error, student
from fhat.validation.selection import Standing, simplest_of
from fhat.validation.unseen.predictions import Unseen

RARE = 0.25
TOP = 0.1
FEW_FLAGS = 10
"""With fewer flags than this, the right ones are given as a count: a percentage would look too precise."""
LUCK = 3.5
"""Standard errors. The luckiest of a hundred settings gets this far by chance under once in forty tables."""


def sought(findings: Findings, counts: np.ndarray) -> int | None:
    """The class that the user is looking for: the one named, the dearest to miss, or the rare one of two."""
    decision = findings.decision
    if decision.positive is not None:
        return decision.positive
    if decision.costs.count(dearest := max(decision.costs, default=0.0)) == 1:
        return decision.costs.index(dearest)
    return int(np.argmin(counts)) if len(counts) == 2 and counts.min() < RARE * counts.sum() else None


def _whole(share: float) -> str:
    return f"{share:.0%}" if share in (0, 1) or 0.01 <= share <= 0.99 else percent(share)


def _centred_ranks(values: np.ndarray) -> np.ndarray:
    _, places, ties = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(ties) - ties / 2)[places] - len(values) / 2


def ranks_clearly(truth: np.ndarray, predicted: np.ndarray, together: np.ndarray | None) -> bool:
    """Whether the order of the predictions follows that of the truth more closely than luck would make it."""
    sums, sizes = in_blocks(_centred_ranks(truth) * _centred_ranks(predicted), together)
    margin = LUCK * student(max(len(sizes) - 1, 1)) / Z * standard_error(sums, sizes)
    return len(sizes) > 1 and bool(sums.sum() / sizes.sum() > margin)


@dataclass(frozen=True)
class Screening:
    """How well one class is found among unseen rows."""

    place: int
    share: float
    caught: float
    right: float | None
    """The share of the flags that are right. None if no row is flagged."""
    flags: int
    auc: float
    in_top: float
    """The share of the class that lies in the tenth of the rows with the highest chances."""
    ranks_clearly: bool

    @staticmethod
    def of(findings: Findings, unseen: Unseen, place: int) -> "Screening | None":
        member, chances = unseen.truth == place, unseen.values[:, place]
        if member.all() or not member.any():
            return None
        flagged = findings.decision.choose(unseen.values) == place
        right = float(member[flagged].mean()) if flagged.any() else None
        area, in_top = roc_curve(member, chances).area, found_in_top(member, chances, TOP)
        clear = findings.used is not findings.guessing and ranks_clearly(member, chances, unseen.together)
        return Screening(
            place,
            float(member.mean()),
            float(flagged[member].mean()),
            right,
            int(flagged.sum()),
            area,
            in_top,
            clear,
        )


@dataclass(frozen=True, eq=False)
class Result:
    findings: Findings
    screening: Screening | None = None
    guessing_miss: float | None = None
    """The median miss of always predicting the average."""
    orders_numbers: bool = False
    """A heavy tail hides any lead in the MSE, but the model clearly tells the higher targets from the lower."""

    @property
    def found_something(self) -> bool:
        """Whether the model clearly beats guessing, in loss or in ranking. If not, what it relies on may be noise.

        A few dozen rows of a rare class can show a clear order long before they show a clearly lower loss.
        """
        findings, found = self.findings, self.screening
        orders = self.orders_numbers or bool(found and found.ranks_clearly)
        return findings.beats_baseline or findings.outranks_baseline or orders

    @property
    def simpler(self) -> tuple[Standing, Standing]:
        """The simplest model that is not clearly worse, and the best readable one, of those worth offering.

        With a rare class a model can score nearly as well as the best, and yet catch almost none of that class.
        """
        best, guessing = self.findings.best, self.findings.guessing
        useful = [
            own
            for own in self.findings.standings
            if own is guessing or not self._caught(own) < self._caught(best) / 2
        ]
        return simplest_of(useful), next(own for own in useful if own.readability <= READABLE)

    def _caught(self, standing: Standing) -> float:
        """The held-out rows of the sought class that a model flags. NaN if that is not known."""
        if self.screening is None or (held := self.findings.curve(standing).held_out) is None:
            return np.nan
        place = self.screening.place
        return float(np.sum(self.findings.decision.choose(held.values[held.truth == place]) == place))

    @property
    def _name(self) -> str:
        assert self.screening is not None
        return f'"{self.findings.classes[self.screening.place]}"'

    def _number_lines(self) -> list[Fact]:
        findings, error = self.findings, self.findings.error
        size, span = cautions.shown(findings, error)
        if findings.median_miss is None:
            said = (
                f'the RMSE, a kind of average miss, is {size} ({span}), in the units of "{findings.target}".'
            )
        elif error.heavy_tail:
            said = f"{cautions.median(findings)}. {cautions.heavy_tail(findings)}."
        else:
            said = f"{cautions.median(findings)}. The RMSE, which gives large misses more weight, is {size} ({span})."
        said += "" if error.heavy_tail else f" Its square, the MSE, is {large(error.estimate)}."
        median = "" if self.guessing_miss is None else f"a median miss of {number(self.guessing_miss)} and "
        guess = f"always predicting the average has {median}an RMSE of {number(findings.baseline**0.5)}."
        return [Fact("On new rows", said), Fact("Baseline", guess)]

    def _flags(self, found: Screening) -> str:
        findings, name = self.findings, self._name
        above = cutoff(findings.decision, found.place, len(findings.classes))
        where = ""
        if above is not None and not findings.decision.chooses:
            where = f"by flagging {name} where its chance is above {chance(above)}, "
        if found.right is None:
            return f"no row's chance of {name} is high enough for a flag, so it catches none of them. It"
        right = f"{_whole(found.right)} of its flags are right"
        if found.flags < FEW_FLAGS:
            right = f"raises only {counted(found.flags, 'flag')} in all, with {found.right * found.flags:.0f} right"
        return f"{where}it catches {_whole(found.caught)} of the {name} rows, and {right}. It"

    def _class_lines(self) -> list[Fact]:
        findings, found, lines = self.findings, self.screening, []
        if found is not None and found.share < RARE:
            lines.append(Fact("Rare class", f"only {percent(found.share)} of the rows are {self._name}."))
        if said := rule(findings.decision, findings.classes):
            lines.append(Fact("Rule", said[0].lower() + said[1:]))
        if (cost := findings.cost) is not None:
            guess = f'always picking "{findings.classes[cost.guess]}" costs {number(cost.baseline)}'
            said = f"{number(cost.estimate)} for each row ({cautions.interval(cost)}), where {guess}."
            lines.append(Fact("Cost", said))
        lead = "it" if found is None else self._flags(found)
        lines.append(Fact("On new rows", f"{lead} {cautions.does(findings, findings.error)}."))
        if found is not None and self.found_something:
            said = (
                f"look at just the tenth of the rows with the highest chance of {self._name}, and you find "
                f"{_whole(found.in_top)} of them. The AUC is {found.auc:.3f}, where guessing has 0.5 and perfect is 1."
            )
            more = Remedy(" To catch more, give ", Keyword("costs", {findings.classes[found.place]: 10}), ".")
            timid = found.caught < 0.5 and not findings.decision.chooses
            lines.append(Fact("Ranking", said + more if timid else said))
        guess = f"always picking the commonest class is wrong {percent(findings.baseline)} of the time."
        if findings.decision.chooses:
            guess += " The rule may raise more false alarms on purpose, to miss less of what matters."
        return [*lines, Fact("Baseline", guess)]

    def lines(self) -> list[Fact]:
        """How good the model is, in labelled sentences. The last gives the baseline of guessing."""
        return self._class_lines() if self.findings.classes else self._number_lines()

    def cards(self) -> list[Fact]:
        """The main figures of `lines`, for HTML to show in large type."""
        findings, found, cost = self.findings, self.screening, self.findings.cost
        if not findings.classes:
            rmse = Fact("RMSE", cautions.shown(findings, findings.error)[0], "gives large misses more weight")
            if findings.median_miss is None or self.guessing_miss is None:
                return [rmse, Fact("Guessing's RMSE", number(findings.baseline**0.5), "always the average")]
            return [
                Fact("Median miss", number(findings.median_miss.estimate), "half of the misses are smaller"),
                Fact("With no model", number(self.guessing_miss), "always guessing the average"),
                rmse,
            ]
        paid = []
        if cost:
            paid = [
                Fact("Cost for each row", number(cost.estimate), f"{number(cost.baseline)} with no model")
            ]
        if found is None or not self.found_something:
            guess = Fact("With no model", percent(findings.baseline), "always the commonest class")
            return [*paid, Fact("Wrong", percent(findings.error.estimate), "of the time, on new rows"), guess]
        right = (
            []
            if found.right is None or found.flags < FEW_FLAGS
            else [Fact("Flags that are right", _whole(found.right))]
        )
        top = Fact("In the top tenth", _whole(found.in_top), f"of the {self._name} rows")
        return [*paid, top, Fact("Caught by its flags", _whole(found.caught), top.detail), *right]

    def advice(self) -> str:
        """What to do with the model, in a sentence or two."""
        findings, found = self.findings, self.screening
        if findings.worse_than_guessing or not self.found_something:
            return "Do not rely on this model. Look for columns that say more, or for more rows."
        if findings.uses_giveaways:
            return "First decide whether you will know every input when you predict."
        if self.orders_numbers:
            return (
                f'Use the model to rank rows by "{findings.target}". Quote each estimate with its interval.'
            )
        if not findings.classes:
            miss = findings.median_miss
            how = f"Half of the time it is off by less than {number(miss.estimate)}. " if miss else ""
            return (
                f'The model estimates "{findings.target}" better than a guess. {how}If that is close enough for your '
                "purpose, use it, and quote each estimate with its prediction interval: some rows are less sure."
            )
        if findings.cost is not None and not findings.beats_baseline:
            return "At these costs, the model does not clearly save anything over treating every row alike."
        if found is None:
            if not findings.beats_baseline:
                return "Use the model's chances to rank rows. Do not rely on the class that it picks."
            return f'Use the model to pick "{findings.target}", and check by hand the rows whose chances are close.'
        if found.right is not None and (findings.decision.chooses or found.caught >= 0.5):
            said = (
                f"Act on the rows that the model flags as {self._name}, from the highest chance down. That reaches "
                f"{_whole(found.caught)} of the {self._name} rows, and {_whole(1 - found.right)} of the flags are "
                "false alarms."
            )
        else:
            said = (
                f"Sort new rows by their chance of {self._name}, and work down: the top tenth holds "
                f"{_whole(found.in_top)} of the {self._name} rows. Do not rely on the model's flags alone, which "
                f"miss {_whole(1 - found.caught)} of them."
            )
        if findings.decision.chooses:
            return said
        costs = Keyword("costs", {findings.classes[found.place]: 10})
        return Note(
            said, Remedy(" If a miss costs, say, ten times as much as a false alarm, give ", costs, ".")
        )
