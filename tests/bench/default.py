"""Times the default detector beside scikit-learn's isolation forest: the fit and the training rows'
scores, in CPU time on one thread. ODX_OTHER_LIBRARY may name another build of libodx, which is then
timed on the wide tables too.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from sklearn.ensemble import IsolationForest
from threadpoolctl import threadpool_limits

from support.c_api import CApi, seconds
from support.markdown import figure, print_head, print_row
from support.shapes import Shape

API = CApi()
WIDEST_USUAL = 200
WIDE = Shape(2_000, 1_500)


def sparse_flags():
    """Rare yes-or-no columns that go together in topics, as diagnosis codes or words do."""
    random = np.random.default_rng(1)
    topics = random.random((WIDE.rows, 100)) < 0.03
    chances = np.where(topics[:, random.integers(100, size=WIDE.columns)], 0.4, 0.003)
    return columns_of((random.random(chances.shape) < chances).astype(float))


WIDE_TABLES = {"measurements": WIDE.draw, "sparse flags": sparse_flags}


def columns_of(rows):
    return {f"x{j}": column for j, column in enumerate(np.ascontiguousarray(rows.T))}


def time_odx(table):
    return seconds(lambda: API.verb("odx_score", API.fit(table, features=list(table))), patience=1)


def time_forest(table):
    rows = np.column_stack(list(table.values()))
    return seconds(lambda: IsolationForest().fit(rows).score_samples(rows), patience=1)


def time_other_library(name):
    if "ODX_OTHER_LIBRARY" not in os.environ:
        return None
    environment = {**os.environ, "ODX_LIBRARY": os.environ["ODX_OTHER_LIBRARY"]}
    command = [sys.executable, __file__, ".", "--only", name]
    return float(subprocess.check_output(command, env=environment))


def compare_collection(folder):
    print_head(folder.name, "Set", "Shape", "odx, ms", "Forest, ms", "Ratio")
    ratios, usual = [], []
    for path in sorted(folder.glob("*.csv.gz")):
        rows = np.loadtxt(path, delimiter=",", skiprows=1)[:, :-1]
        table = columns_of(rows)
        own, forest = time_odx(table), time_forest(table)
        ratios.append(forest / own)
        if len(table) <= WIDEST_USUAL:
            usual.append(forest / own)
        times = figure(own * 1e3), figure(forest * 1e3), f"{forest / own:.2f}×"
        print_row(path.name.removesuffix(".csv.gz"), f"{len(rows):,} × {len(table)}", *times)
    at_twice = sum(ratio >= 2 for ratio in ratios)
    return (
        folder.name,
        len(ratios),
        f"{geometric_mean(ratios):.2f}×",
        f"{min(usual):.2f}×",
        at_twice,
    )


def compare_wide():
    shape = f"{WIDE.rows:,} × {WIDE.columns:,}"
    print_head(shape, "Columns", "odx, ms", "Forest, ms", "Other build, ms", "Ratio to that")
    for name, draw in WIDE_TABLES.items():
        table = draw()
        own, other = time_odx(table), time_other_library(name)
        beside = (figure(other * 1e3), f"{other / own:.1f}×") if other else ("", "")
        print_row(name, figure(own * 1e3), figure(time_forest(table) * 1e3), *beside)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=WIDE_TABLES, help="print odx's seconds on a wide table")
    arguments = parser.parse_args()
    if arguments.only:
        print(time_odx(WIDE_TABLES[arguments.only]()))
        return
    summary = [compare_collection(arguments.data / name) for name in ("labelled", "odd")]
    least = f"Least, up to {WIDEST_USUAL} columns"
    print_head("The forest's time over odx's", "Sets", "Count", "Geometric mean", least, "At 2×")
    for line in summary:
        print_row(*line)
    compare_wide()


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
