"""Holds copod, ecod, iforest and autoencoder against PyOD and scikit-learn on the labelled sets:
the CPU time of a fit and its scores on one thread, how well each ranks the outliers, and how well
the two agree. Fails if copod or ecod differs from PyOD.

The autoencoder's peer is scikit-learn's MLP with the same layers, on z-scored columns. It runs once
at its own defaults, and once with the epochs, batches and rate of odx. To keep that short, both
tools get at most 6,000 rows of a set, drawn at random.
"""

import argparse
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, mean, median

import numpy as np
from pyod.models.copod import COPOD
from pyod.models.ecod import ECOD
from scipy.stats import skew, spearmanr
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits

from support.c_api import CApi, seconds
from support.knn_timing import Reals
from support.markdown import figure, print_head, print_row

# No default was chosen with these.
UNTUNED = "ALOI Ionosphere annthyroid campaign glass musk shuttle vowels wine".split()
MLP_ROWS = 6_000
API = CApi()


def isolation_scores(rows: Reals) -> Reals:
    return np.asarray(-IsolationForest(random_state=0).fit(rows).score_samples(rows))


def mlp_errors(rows: Reals, **training: float) -> Reals:
    scaled = (rows - rows.mean(axis=0)) / rows.std(axis=0)
    layers = 32, min(max(rows.shape[1] // 2, 1), 8), 32
    network = MLPRegressor(hidden_layer_sizes=layers, activation="tanh", random_state=0, **training)
    return np.asarray(np.linalg.norm(network.fit(scaled, scaled).predict(scaled) - scaled, axis=1))


def mlp_errors_trained_alike(rows: Reals) -> Reals:
    epochs = min(max(32_000 // (len(rows) - len(rows) // 5), 5), 100)
    return mlp_errors(rows, max_iter=epochs, batch_size=32, learning_rate_init=0.02)


@dataclass(frozen=True)
class Contest:
    method: str
    peer: str
    scores: Callable[[Reals], Reals]
    most_rows: int = sys.maxsize
    is_exact: bool = False


CONTESTS = [
    Contest("copod", "PyOD", lambda rows: COPOD().fit(rows).decision_scores_, is_exact=True),
    Contest("ecod", "PyOD", lambda rows: ECOD().fit(rows).decision_scores_, is_exact=True),
    Contest("iforest", "scikit-learn", isolation_scores),
    Contest("autoencoder", "MLP, its defaults", mlp_errors, MLP_ROWS),
    Contest("autoencoder", "MLP, trained alike", mlp_errors_trained_alike, MLP_ROWS),
]


@dataclass(frozen=True)
class Outcome:
    """Each pair is odx's figure and then the peer's."""

    seconds: tuple[float, float]
    auc: tuple[float, float]
    precision: tuple[float, float]
    correlation: float
    difference: float | None

    @property
    def gain(self) -> float:
        return self.seconds[1] / self.seconds[0]


def largest_difference(contest: Contest, rows: Reals) -> float:
    """Without the columns that are symmetric but for rounding, whose side PyOD takes from that."""
    sides = np.abs(skew(rows, axis=0))
    rows = rows[:, (sides == 0) | (sides > 1e-10)]
    table = columns_of(rows)
    own = API.scores(API.fit(table, **options_for(contest, table)))
    return float(np.max(np.abs(own / contest.scores(rows) - 1)))


def columns_of(rows: Reals) -> dict[str, Reals]:
    return {f"x{j}": column for j, column in enumerate(np.ascontiguousarray(rows.T))}


def options_for(contest: Contest, table: dict[str, Reals]) -> dict[str, object]:
    types = dict.fromkeys(table, "numeric")
    return {"method": contest.method, "features": list(table), "types": types}


def compete(contest: Contest, cells: Reals) -> Outcome:
    if len(cells) > contest.most_rows:
        cells = np.random.default_rng(1).permutation(cells)[: contest.most_rows]
    rows, labels = cells[:, :-1], cells[:, -1]
    rows = np.ascontiguousarray(rows[:, np.ptp(rows, axis=0) > 0])
    table = columns_of(rows)
    options = options_for(contest, table)
    theirs = []
    times = (
        seconds(lambda: API.verb("odx_score", API.fit(table, **options)), patience=0.5),
        seconds(lambda: theirs.append(contest.scores(rows)), patience=0.5),
    )
    own, other = API.scores(API.fit(table, **options)), theirs[0]
    return Outcome(
        times,
        (roc_auc_score(labels, own), roc_auc_score(labels, other)),
        (average_precision_score(labels, own), average_precision_score(labels, other)),
        spearmanr(own, other).statistic,
        largest_difference(contest, rows) if contest.is_exact else None,
    )


def print_summary(contest: Contest, sets: str, outcomes: list[Outcome]) -> None:
    gains = [one.gain for one in outcomes]
    correlations = [one.correlation for one in outcomes]
    differences = [one.difference for one in outcomes if one.difference is not None]
    print_row(
        f"`{contest.method}`",
        contest.peer,
        sets,
        f"{geometric_mean(gains):.1f}×, {min(gains):.1f}×",
        ", ".join(f"{mean(one.auc[i] for one in outcomes):.3f}" for i in (0, 1)),
        ", ".join(f"{mean(one.precision[i] for one in outcomes):.3f}" for i in (0, 1)),
        (
            f"Scores within {max(differences):.0e}"
            if differences
            else f"Spearman {median(correlations):.2f} in median, {min(correlations):.2f} at least"
        ),
    )


def print_sets(contest: Contest, outcomes: dict[str, Outcome]) -> None:
    columns = "Set", "odx, ms", "Peer, ms", "Gain", "AUC, odx and peer", "Spearman"
    print_head(f"{contest.method} beside {contest.peer}", *columns)
    for name, one in outcomes.items():
        times = [figure(1e3 * taken) for taken in one.seconds]
        auc = "{:.3f}, {:.3f}".format(*one.auc)
        print_row(name, *times, f"{one.gain:.1f}×", auc, f"{one.correlation:.2f}")


def main() -> int:
    methods = list(dict.fromkeys(contest.method for contest in CONTESTS))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds labelled/")
    parser.add_argument("--methods", nargs="+", choices=methods, default=methods)
    parser.add_argument("--by-set", action="store_true", help="also print each set's figures")
    arguments = parser.parse_args()

    warnings.simplefilter("ignore")
    sets = {
        path.name.removesuffix(".csv.gz"): np.loadtxt(path, delimiter=",", skiprows=1)
        for path in sorted((arguments.data / "labelled").glob("*.csv.gz"))
    }
    with threadpool_limits(1):
        results = {
            contest: {name: compete(contest, cells) for name, cells in sets.items()}
            for contest in CONTESTS
            if contest.method in arguments.methods
        }
    if arguments.by_set:
        for contest, outcomes in results.items():
            print_sets(contest, outcomes)
    print_head(
        "Fit and scores on one thread",
        "Method",
        "Beside",
        "Sets",
        "Speed: geometric mean, least",
        "Mean AUC: odx, peer",
        "Mean AP: odx, peer",
        "Agreement",
    )
    for contest, outcomes in results.items():
        print_summary(contest, f"All {len(outcomes)}", list(outcomes.values()))
        if untuned := [one for name, one in outcomes.items() if name in UNTUNED]:
            print_summary(contest, f"{len(untuned)} put aside", untuned)
    differences = [one.difference or 0 for by_set in results.values() for one in by_set.values()]
    return 0 if max(differences) < 1e-9 else 1


if __name__ == "__main__":
    sys.exit(main())
