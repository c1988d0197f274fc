"""How a classifier's predictions turn out: the confusion table, the ROC curve, and calibration."""

from dataclasses import dataclass

import numpy as np

MOST_THRESHOLDS = 2000


def confusion_counts(truth: np.ndarray, choice: np.ndarray, classes: int) -> np.ndarray:
    """counts[true class, predicted class]."""
    return np.bincount(truth * classes + choice, minlength=classes * classes).reshape(classes, classes)


@dataclass(frozen=True, eq=False)
class Roc:
    """What happens if a row is flagged when its probability exceeds each threshold, highest first."""

    thresholds: np.ndarray
    """The last is minus infinity, which flags every row."""
    caught: np.ndarray
    """The share of the class's rows that are flagged: the true positive rate."""
    false_alarms: np.ndarray
    """The share of the other rows that are flagged: the false positive rate."""
    area: float
    """The chance that a row of the class ranks above another row, with a tie counting half."""


def roc_curve(member: np.ndarray, probability: np.ndarray) -> Roc:
    """The area is exact. A long curve is thinned to points evenly spaced along it."""
    inside, outside = np.sort(probability[member]), np.sort(probability[~member])
    rising = np.append(-np.inf, np.unique(probability))
    caught, false_alarms = (
        1 - np.searchsorted(side, rising, "right")[::-1] / len(side) for side in (inside, outside)
    )
    area = float(np.trapezoid(caught, false_alarms))
    kept = np.arange(len(rising))
    if len(kept) > MOST_THRESHOLDS:
        kept = np.unique(np.searchsorted(caught + false_alarms, np.linspace(0, 2, MOST_THRESHOLDS)))
    return Roc(rising[::-1][kept], caught[kept], false_alarms[kept], area)


def found_in_top(member: np.ndarray, probability: np.ndarray, share: float) -> float:
    """The share of the class that is in this share of the rows, taken from the top. Tied rows are taken evenly."""
    places = np.unique(-probability, return_inverse=True)[1]
    rows, members = (np.append(0, np.cumsum(np.bincount(places, own))) for own in (None, member))
    return float(np.interp(share * rows[-1], rows, members) / members[-1])


@dataclass(frozen=True, eq=False)
class Calibration:
    """For each band of predicted probability that holds any rows, from the lowest."""

    predicted: np.ndarray
    members: np.ndarray
    rows: np.ndarray


def calibration_bands(member: np.ndarray, probability: np.ndarray, bands: int) -> Calibration:
    """Bands are of equal width and closed above, so that the first is from 0 to 1 / bands."""
    band = np.searchsorted(np.arange(1, bands) / bands, probability)
    rows = np.bincount(band)
    used = rows > 0
    sums, members = np.bincount(band, probability)[used], np.bincount(band, member)[used]
    return Calibration(sums / rows[used], members.astype(int), rows[used])
