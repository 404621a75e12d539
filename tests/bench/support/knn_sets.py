"""The tables of the kNN benchmark."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from numpy.random import Generator

from support.knn_timing import Reals

LABELLED = "annthyroid mammography magic.gamma shuttle ALOI campaign mnist musk smtp cover".split()


def clusters(random: Generator) -> Reals:
    centres = random.normal(size=(40, 20)) * 3
    widths = random.lognormal(size=(40, 1))
    chosen = random.integers(40, size=60_000)
    return np.asarray(centres[chosen] + widths[chosen] * random.normal(size=(60_000, 20)))


def laboratory(random: Generator) -> Reals:
    """Skewed, correlated and rounded, as blood tests are."""
    logs = random.normal(size=(100_000, 4)) @ random.normal(size=(4, 12))
    return np.asarray(np.exp(0.3 * (logs + 0.5 * random.normal(size=logs.shape))).round(2))


def questionnaire(random: Generator) -> Reals:
    answers = random.normal(size=(30_000, 1)) + random.normal(size=(30_000, 15))
    return np.asarray(answers.round().clip(-2, 2))


def spectra(random: Generator) -> Reals:
    return random.normal(size=(8_000, 200)).cumsum(axis=1)


NOISE: dict[str, Callable[[Generator], Reals]] = {
    "noise32": lambda random: random.normal(size=(20_000, 32)),
    "noise4": lambda random: random.normal(size=(200_000, 4)),
}
# The search's settings were chosen without these.
UNTUNED: dict[str, Callable[[Generator], Reals]] = {
    make.__name__: make for make in (clusters, laboratory, questionnaire, spectra)
}
NAMES = [*LABELLED, *NOISE, *UNTUNED]
# Few and many columns, with and without copies: the sets for settings other than the main one.
FEW = ["annthyroid", "magic.gamma", "shuttle", "mnist", "musk", "smtp"]


@cache
def load_labelled(name: str, data: Path) -> Reals:
    """Without the label."""
    return np.loadtxt(data / "labelled" / f"{name}.csv.gz", delimiter=",", skiprows=1)[:, :-1]


def load_set(name: str, data: Path) -> Reals:
    """Z-scored, without the label."""
    if name in NOISE | UNTUNED:
        rows = (NOISE | UNTUNED)[name](np.random.default_rng(1))
    else:
        rows = load_labelled(name, data)
    spreads = np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0, ddof=1), 1)
    return np.ascontiguousarray((rows - rows.mean(axis=0)) / spreads)
