"""Measures the speed targets that knn_peers.py, sql.py, r.py and cases.R leave, and checks odx's
scores against PyOD's. Figures are CPU time on one thread, bar those that say otherwise.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from pyod.models.knn import KNN
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors
from threadpoolctl import threadpool_limits

from support.c_api import CApi, seconds
from support.knn_sets import load_labelled, load_set
from support.markdown import figure, print_head, print_row
from support.shapes import Shape, first_rows

HERE = Path(__file__).parent
LOF_SETS = ["annthyroid", "mammography", "magic.gamma", "musk", "shuttle"]
LOF_K = 20
LARGE_SETS = ["shuttle", "ALOI", "campaign", "smtp", "cover"]
LONG_SECONDS = 5
METHODS = {"default": {}, "knn": {"method": "knn"}}
LABS = Shape(100_000, 12)

API = CApi()
timed = partial(seconds, patience=0.5)


def columns_of(rows):
    return {f"x{j}": column for j, column in enumerate(np.ascontiguousarray(rows.T))}


def fit_and_score(table, **options):
    return timed(lambda: API.verb("odx_score", API.fit(table, **options)))


def show(work, own, beside, other, ratio, target="", mark=""):
    times = figure(own * 1e3), beside, mark + figure(other * 1e3)
    print_row(work, *times, f"{ratio:.2f}×" if ratio < 10 else f"{ratio:.0f}×", target)
    return ratio


def show_mean(work, gains, target):
    print_row(f"{work}, geometric mean", "", "", "", f"{geometric_mean(gains):.1f}×", target)


def dbscan_lof(rows):
    script = (
        "cells <- matrix(readBin('{path}', 'double', {size}), ncol = {columns}, byrow = TRUE);"
        "lof <- dbscan::lof; cat(sum(system.time(lof(cells, minPts = {points}))[1:2]))"
    )
    with tempfile.NamedTemporaryFile() as file:
        rows.tofile(file.name)
        code = script.format(path=file.name, size=rows.size, columns=len(rows.T), points=LOF_K + 1)
        return float(subprocess.check_output(["Rscript", "-e", code]))


def lof(data):
    gains = []
    for name in LOF_SETS:
        rows = load_set(name, data)
        table = columns_of(rows)
        own = fit_and_score(table, method="lof", k=LOF_K, scale="none", features=list(table))
        peers = {"dbscan": dbscan_lof(rows)}
        for search in ("kd_tree", "brute"):
            fit = LocalOutlierFactor(LOF_K, algorithm=search).fit
            peers[f"scikit-learn, {search}"] = timed(partial(fit, rows), 1)
        peer = min(peers, key=peers.get)
        gains.append(show(f"lof, {name}", own, peer, peers[peer], peers[peer] / own))
    show_mean("lof", gains, "5× faster")


def pyod_knn(rows):
    """Its seconds, and a ~ if they are many and were extrapolated from blocks of rows."""
    blocks = np.linspace(0, len(rows) - 64, 32, dtype=np.int64)
    queries = rows[(blocks[:, None] + np.arange(64)).ravel()]
    search = NearestNeighbors(n_neighbors=KNN().n_neighbors + 1)
    building = timed(lambda: search.fit(rows), 1)
    guess = building + timed(lambda: search.kneighbors(queries), 1) * len(rows) / len(queries)
    return (guess, "~") if guess > LONG_SECONDS else (timed(lambda: KNN().fit(rows), 1), "")


def default_fit(data):
    gains = []
    for name in LARGE_SETS:
        own = fit_and_score(columns_of(load_labelled(name, data)))
        peer, mark = pyod_knn(load_set(name, data))
        gains.append(show(f"Default fit, {name}", own, "PyOD KNN", peer, peer / own, mark=mark))
    show_mean("Default fit", gains, "3× faster")


def growth(_):
    # With this threshold, what drawing the table frees goes back to the system, and is not lent
    # to the fit uncounted.
    environment = os.environ | {"PYTHONPATH": str(HERE), "MALLOC_MMAP_THRESHOLD_": "131072"}
    for columns in (3, 12):
        shape = Shape(1_000_000, columns)
        table = shape.draw()
        large, small = (timed(partial(API.fit, t)) for t in (table, first_rows(table, 100_000)))
        show(f"Default fit, {shape}", large, "100,000 rows", small, large / small, "at most 12×")
        for count in (2, 16) if columns > 3 else (2,):
            command = [sys.executable, "-m", "support.peak_memory", shape.rows, columns, count]
            peak = float(subprocess.check_output(list(map(str, command)), env=environment))
            work = f"Its peak memory, {count} threads"
            print_row(work, "", "the table", "", f"{peak:.2f}×", "at most 4×")


def threads(_):
    table = LABS.draw()
    two, one = (timed(partial(CApi(n).fit, table), clock=time.perf_counter) for n in (2, 1))
    show(f"Default fit, {LABS}, two threads", two, "one", one, one / two, "1.7× faster")


def explaining(_):
    past, new = LABS.draw(), LABS.draw(seed=2)
    for name, options in METHODS.items():
        model = API.fit(past, **options)
        own, other = (timed(partial(API.verb, v, model, new)) for v in ("odx_explain", "odx_score"))
        work = f"Explaining 100,000 new rows, {name}"
        show(work, own, "scoring them", other, own / other, "at most 2×, plus writing")


def missing(_):
    for rows, columns in ((100_000, 12), (20_000, 50)):
        gapped, complete = (Shape(rows, columns, kind).draw() for kind in ("missing", "clean"))
        for name, options in METHODS.items():
            own, other = (fit_and_score(table, **options) for table in (gapped, complete))
            work = f"A tenth missing, {rows:,} × {columns}, {name}"
            show(work, own, "complete", other, own / other, "at most 3×")


def loading(_):
    past, one = LABS.draw(), LABS.draw(1, seed=2)
    for name, options in METHODS.items():
        saved = API.save(API.fit(past, **options))
        own = timed(lambda: API.verb("odx_explain", API.load(saved), one))
        other = timed(partial(API.fit, past, **options))
        work = f"Loading and explaining one row, {name}"
        show(work, own, "fitting", other, own / other, "at most 0.1×")


def agrees_with_pyod(data):
    rows = load_set("cardio", data)
    table = columns_of(load_labelled("cardio", data))
    worst = 0
    for aggregate in ("largest", "mean", "median"):
        options = {"method": "knn", "aggregate": aggregate, "scale": "standard"}
        own = API.scores(API.fit(table, features=list(table), **options))
        theirs = KNN(method=aggregate, algorithm="ball_tree").fit(rows).decision_scores_
        worst = np.maximum(worst, np.abs(own - theirs).max())
    print(f"\nOn cardio, the three aggregates of knn are within {worst:.1g} of PyOD's scores.")
    return worst <= 1e-9


PARTS = {f.__name__: f for f in (lof, default_fit, growth, threads, explaining, missing, loading)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds labelled/")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "Duplicate values")  # from scikit-learn's LOF
    print_head("Targets", "Work", "ms", "Beside", "ms", "Ratio", "Target")
    with threadpool_limits(1):
        for part in arguments.parts:
            PARTS[part](arguments.data)
        return 0 if agrees_with_pyod(arguments.data) else 1


if __name__ == "__main__":
    sys.exit(main())
