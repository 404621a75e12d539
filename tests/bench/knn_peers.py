"""Times the knn fit and scores of odx beside other exact searches, and checks that all agree.

Every tool finds each row's distance to its k-th neighbour, on z-scored columns. A peer is tried
at several settings on a few blocks of rows, and its best setting is then run on all of them,
unless the trial shows it to be far behind the fastest peer or to need a long time. Its time is
then extrapolated, and marked with a ~.
"""

import argparse
import os
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

from support.knn_sets import NAMES, UNTUNED, load_set
from support.knn_timing import Bench, Setting, Timing, disagreement
from support.knn_tools import PEERS, odx_from_c, odx_from_r, time_peers
from support.markdown import print_head, print_row

PARTS = {
    "k10": ("k = 10", Setting()),
    "k50": ("k = 50", Setting(k=50)),
    "manhattan": ("Manhattan distance, k = 10", Setting(metric="manhattan")),
    "avx2": ("k = 10, with odx alone held to AVX2", Setting(isa="avx2")),
    "threads": ("Two threads against one, k = 10", Setting()),
}
ROWS_FOR_THREADS = 95_000


def milliseconds(timing: Timing | None) -> str:
    if timing is None:
        return ""
    value = timing.seconds * 1000
    return ("~" if timing.estimated else "") + (f"{value:,.0f}" if value >= 100 else f"{value:.1f}")


def print_means(ratios: dict[str, tuple[float, float]]) -> None:
    for label, untuned in (("The yardstick sets", False), ("The other shapes", True)):
        chosen = [pair for name, pair in ratios.items() if (name in UNTUNED) == untuned]
        if chosen:
            from_r, from_c = zip(*chosen)
            print(
                f"\n{label}: {geometric_mean(from_r):.1f}× from R in geometric mean and "
                f"{min(from_r):.1f}× at least; {geometric_mean(from_c):.1f}× and "
                f"{min(from_c):.1f}× from C."
            )


class Comparison:
    def __init__(self, bench: Bench, data: Path, names: list[str]) -> None:
        self.bench = bench
        self.sets = {name: load_set(name, data) for name in names}
        self.peers: dict[tuple[str, Setting], dict[str, Timing]] = {}
        self.faults: list[str] = []

    def check(self, name: str, right: Timing, others: dict[str, Timing]) -> None:
        for tool, timing in others.items():
            if fault := disagreement(self.sets[name], right, timing):
                self.faults.append(f"{name}: {tool} {fault}")

    def beside_peers(self, title: str, setting: Setting) -> None:
        print_head(
            f"{title}; milliseconds",
            "Set",
            "Shape",
            "odx in R",
            "odx in C",
            *PEERS,
            "Fastest peer / odx in R",
            "Fastest peer / odx in C",
        )
        ratios = {}
        for name, rows in self.sets.items():
            key = name, replace(setting, isa="")
            if key not in self.peers:
                self.peers[key] = time_peers(self.bench, rows, setting)
            peers = self.peers[key]
            from_r = odx_from_r(self.bench, rows, setting)
            from_c = odx_from_c(self.bench, rows, setting)
            self.check(name, from_c, {"odx in R": from_r, **peers})
            fastest = min(timing.seconds for timing in peers.values())
            ratios[name] = fastest / from_r.seconds, fastest / from_c.seconds
            times = [from_r, from_c, *map(peers.get, PEERS)]
            print_row(
                name,
                "{:,} × {}".format(*rows.shape),
                *map(milliseconds, times),
                *[f"{ratio:.1f}×" for ratio in ratios[name]],
            )
        print_means(ratios)

    def two_threads(self, title: str, setting: Setting) -> None:
        print_head(f"{title}; milliseconds", "Set", "One thread", "Two threads", "Gain")
        bench = replace(self.bench, clock=time.perf_counter)
        for name, rows in self.sets.items():
            if len(rows) < ROWS_FOR_THREADS:
                continue
            one, two = (odx_from_r(bench, rows, replace(setting, threads=n)) for n in (1, 2))
            self.check(name, one, {"odx on two threads": two})
            gain = f"{one.seconds / two.seconds:.2f}×"
            print_row(name, milliseconds(one), milliseconds(two), gain)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds labelled/")
    parser.add_argument("--build", type=Path, default=Path("build"), help="where libodx.so is")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--sets", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--threads", type=int, default=1, help="for every tool")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    arguments = parser.parse_args()

    os.environ.pop("ODX_ISA", None)
    with tempfile.TemporaryDirectory() as scratch:
        clock = time.process_time if arguments.cpu_time else time.perf_counter
        bench = Bench(arguments.build.resolve(), Path(scratch), clock)
        comparison = Comparison(bench, arguments.data, arguments.sets)
        for part in arguments.parts:
            title, setting = PARTS[part]
            run = comparison.two_threads if part == "threads" else comparison.beside_peers
            run(title, replace(setting, threads=arguments.threads))
    print("", *comparison.faults or ["All the answers agree."], sep="\n")
    return 1 if comparison.faults else 0


if __name__ == "__main__":
    sys.exit(main())
