"""Runs odx and its peers for the kNN benchmark."""

import ctypes
import json
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from ctypes import POINTER, byref, c_double, c_size_t, c_void_p
from functools import cache, partial
from pathlib import Path
from typing import Any

import faiss
import numpy as np
import pykdtree.kdtree
import scipy.spatial
from pyod.models.knn import KNN
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from support.knn_timing import Bench, Places, Reals, Setting, Timing, best_of_several

HERE = Path(__file__).parent
PEERS = ["nanoflann", "SciPy", "pykdtree", "scikit-learn", "FAISS", "PyOD", "dbscan"]
FAR_BEHIND = 1.5  # times the fastest peer
LONG_SECONDS = 10.0
SHORT_SECONDS = 0.3
PYKDTREE_COLUMNS = 127  # the most that it takes

Search = Callable[[Reals], Reals]  # each query's distance to its neighbour k + 1
Runner = Callable[[Places | None], Timing]


def address(array: Reals) -> c_void_p:
    return c_void_p(array.ctypes.data)


def odx_options(rows: Reals, setting: Setting) -> dict[str, Any]:
    names = [f"x{column}" for column in range(rows.shape[1])]
    return {
        "method": "knn",
        "k": setting.k,
        "aggregate": "largest",
        "metric": setting.metric,
        "scale": "none",
        "features": names,
        "threads": setting.threads,
    }


def odx_from_c(bench: Bench, rows: Reals, setting: Setting) -> Timing:
    """Handing over the columns, the fit and the scores."""
    odx = ctypes.CDLL(str(bench.build / "libodx.so"))
    odx.odx_context_new.restype = c_void_p
    odx.odx_context_error.restype = ctypes.c_char_p
    odx.odx_table_find.restype = c_size_t
    odx.odx_table_reals.restype = POINTER(c_double)
    options = odx_options(rows, setting)
    columns = dict(zip(options["features"], np.ascontiguousarray(rows.T)))
    threads = json.dumps({"threads": setting.threads}).encode()
    os.environ["ODX_ISA"] = setting.isa

    def run() -> Timing:
        context = c_void_p(odx.odx_context_new())
        table, model, scores = c_void_p(), c_void_p(), c_void_p()

        def call(verb: Callable[..., int], *arguments: object) -> None:
            if verb(context, *arguments) != 0:
                raise RuntimeError(odx.odx_context_error(context).decode())

        start = bench.clock()
        call(odx.odx_table_new, c_size_t(len(rows)), byref(table))
        for name, column in columns.items():
            call(odx.odx_table_add_reals, table, name.encode(), address(column))
        call(odx.odx_fit, table, json.dumps(options).encode(), byref(model))
        call(odx.odx_score, model, None, threads, byref(scores))
        seconds = bench.clock() - start
        values = odx.odx_table_reals(scores, c_size_t(odx.odx_table_find(scores, b"score")))
        timing = Timing(seconds, np.ctypeslib.as_array(values, (len(rows),)).copy())
        odx.odx_table_free(scores)
        odx.odx_table_free(table)
        odx.odx_model_free(model)
        odx.odx_context_free(context)
        return timing

    return best_of_several(run)


def run_in_r(
    bench: Bench, rows: Reals, setting: Setting, tool: str, places: Places | None
) -> Timing:
    rows.tofile(bench.scratch / "rows")
    (np.empty(0) if places is None else rows[places]).tofile(bench.scratch / "queries")
    clock = "cpu" if bench.clock is time.process_time else "wall"
    words = [tool, bench.scratch, rows.shape[1], setting.k, setting.metric, setting.threads, clock]
    command = ["Rscript", str(HERE / "knn_tools.R"), *map(str, words)]
    subprocess.run(command, check=True, env=os.environ | {"ODX_ISA": setting.isa})
    answer = np.fromfile(bench.scratch / "answer")
    return Timing(answer[0], answer[1:], places)


def odx_from_r(bench: Bench, rows: Reals, setting: Setting) -> Timing:
    """From a data frame to the data frame of scores."""
    return run_in_r(bench, rows, setting, "odx", None)


@cache
def nanoflann_library(scratch: Path) -> ctypes.CDLL:
    library = str(scratch / "nanoflann.so")
    flags = "-std=c++17 -O3 -march=native -fopenmp -shared -fPIC".split()
    subprocess.run(["g++", *flags, str(HERE / "knn_nanoflann.cpp"), "-o", library], check=True)
    loaded = ctypes.CDLL(library)
    loaded.build_tree.restype = c_void_p
    return loaded


def nanoflann_search(library: ctypes.CDLL, leaf: int, rows: Reals, setting: Setting) -> Search:
    manhattan = setting.metric == "manhattan"
    tree = c_void_p(library.build_tree(address(rows), *rows.shape, leaf, manhattan))

    def search(queries: Reals) -> Reals:
        found = np.empty(len(queries))
        library.search_and_free(
            tree, address(queries), len(queries), setting.k + 1, setting.threads, address(found)
        )
        return found if manhattan else np.sqrt(found)

    return search


def scipy_search(leaf: int, rows: Reals, setting: Setting) -> Search:
    tree = scipy.spatial.KDTree(rows, leafsize=leaf, balanced_tree=False)
    norm = 1 if setting.metric == "manhattan" else 2
    query = partial(tree.query, k=[setting.k + 1], p=norm, workers=setting.threads)
    return lambda queries: np.asarray(query(queries)[0][:, 0])


def pykdtree_search(leaf: int, rows: Reals, setting: Setting) -> Search:
    tree = pykdtree.kdtree.KDTree(rows, leafsize=leaf)
    return lambda queries: np.asarray(tree.query(queries, k=setting.k + 1)[0][:, -1])


def scikit_search(algorithm: str, rows: Reals, setting: Setting) -> Search:
    model = NearestNeighbors(
        n_neighbors=setting.k + 1,
        algorithm=algorithm,
        metric=setting.metric,
        n_jobs=setting.threads,
    ).fit(rows)
    return lambda queries: np.asarray(model.kneighbors(queries)[0][:, -1])


def faiss_search(rows: Reals, setting: Setting) -> Search:
    manhattan = setting.metric == "manhattan"
    index = faiss.IndexFlat(rows.shape[1], faiss.METRIC_L1 if manhattan else faiss.METRIC_L2)
    index.add(rows.astype(np.float32))

    def search(queries: Reals) -> Reals:
        found = index.search(queries.astype(np.float32), setting.k + 1)[0][:, -1].astype(float)
        return np.asarray(found if manhattan else np.sqrt(found))

    return search


def pyod_search(rows: Reals, setting: Setting) -> Search:
    model = KNN(n_neighbors=setting.k, metric=setting.metric, n_jobs=setting.threads).fit(rows)
    return lambda _: np.asarray(model.decision_scores_)


def runners(bench: Bench, rows: Reals, setting: Setting) -> Iterator[tuple[str, Runner]]:
    """Each peer at each setting that may be its best."""

    def timed(build: Callable[[Reals, Setting], Search], precision: float = 1e-13) -> Runner:
        def run(places: Places | None) -> Timing:
            queries = rows if places is None else rows[places]
            start = bench.clock()
            search = build(rows, setting)
            built = bench.clock()
            distances = search(queries)
            seconds = built - start + (bench.clock() - built) * len(rows) / len(queries)
            return Timing(seconds, distances, places, precision)

        return run

    def pyod(places: Places | None) -> Timing:
        # A fit answers for every row, so a trial asks the search that the fit would use.
        return timed(pyod_search if places is None else partial(scikit_search, "auto"))(places)

    for leaf in (16, 48):
        yield "nanoflann", timed(partial(nanoflann_search, nanoflann_library(bench.scratch), leaf))
        yield "SciPy", timed(partial(scipy_search, leaf))
        if setting.metric == "euclidean" and rows.shape[1] <= PYKDTREE_COLUMNS:
            yield "pykdtree", timed(partial(pykdtree_search, leaf))
    for algorithm in ("kd_tree", "brute"):
        yield "scikit-learn", timed(partial(scikit_search, algorithm))
    yield "FAISS", timed(faiss_search, 1e-4)
    yield "PyOD", pyod
    if setting.metric == "euclidean":
        yield "dbscan", partial(run_in_r, bench, rows, setting, "dbscan")


def time_peers(bench: Bench, rows: Reals, setting: Setting) -> dict[str, Timing]:
    # Blocks keep whatever a peer gains from the order of the rows.
    starts = np.linspace(0, len(rows) - 32, 16, dtype=np.int64)
    places = (starts[:, None] + np.arange(32)).ravel()
    best: dict[str, tuple[Timing, Runner]] = {}
    with threadpool_limits(setting.threads):
        for peer, run in runners(bench, rows, setting):
            trial = run(places)
            if peer not in best or trial.seconds < best[peer][0].seconds:
                best[peer] = trial, run
        timings: dict[str, Timing] = {}
        bar = LONG_SECONDS
        for peer, (trial, run) in sorted(best.items(), key=lambda item: item[1][0].seconds):
            timings[peer] = best_of_several(partial(run, None)) if trial.seconds < bar else trial
            bar = min(bar, max(FAR_BEHIND * timings[peer].seconds, SHORT_SECONDS))
    return timings
