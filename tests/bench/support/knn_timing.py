"""What the kNN benchmark asks of a tool, and how it compares two answers."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]
Places = NDArray[np.int64]


@dataclass(frozen=True)
class Setting:
    k: int = 10
    metric: str = "euclidean"
    threads: int = 1
    isa: str = ""


@dataclass(frozen=True)
class Bench:
    build: Path
    scratch: Path
    clock: Callable[[], float]


@dataclass
class Timing:
    seconds: float
    distances: Reals  # to the k-th neighbour
    places: Places | None = None  # of the rows that were asked, if not all were
    precision: float = 1e-13  # of a squared distance, beside the row's squared length

    @property
    def estimated(self) -> bool:
        return self.places is not None


def best_of_several(run: Callable[[], Timing]) -> Timing:
    """Repeats a short run, since the first one meets cold caches."""
    timings = [run()]
    while len(timings) < 7 and sum(timing.seconds for timing in timings) < 0.5:
        timings.append(run())
    return min(timings, key=lambda timing: timing.seconds)


def disagreement(rows: Reals, right: Timing, other: Timing) -> str | None:
    """Allows for the peers that find distances from dot products, and for odx's shared ties."""
    places = slice(None) if other.places is None else other.places
    wanted = right.distances[places] ** 2
    allowed = other.precision * (1 + (rows[places] ** 2).sum(axis=1) + wanted) + 2e-9 * wanted
    wrong = np.count_nonzero(~(np.abs(other.distances**2 - wanted) <= allowed))
    return f"differs in {wrong} rows" if wrong else None
