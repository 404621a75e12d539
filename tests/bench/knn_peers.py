"""Times the knn fit and scores of odx beside other exact searches, and checks that all agree.

Every tool finds each row's distance to its k-th neighbour, on z-scored columns. A peer is tried
at several settings on a few blocks of rows, and its best setting is then run on all of them,
unless the trial shows it to be far behind the fastest peer or to need a long time. Its time is
then extrapolated, and marked with a ~. Settings other than k = 10 are tried on six of the sets.
"""

import argparse
import os
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

from support.knn_sets import FEW, NAMES, UNTUNED, load_set
from support.knn_timing import Bench, Setting, Timing, disagreement
from support.knn_tools import PEERS, odx_from_c, odx_from_r, time_peers
from support.markdown import print_head, print_row

MAIN = Setting()
OTHERS = {
    "k50": ("k = 50", Setting(k=50)),
    "manhattan": ("Manhattan", Setting(metric="manhattan")),
    "avx2": ("odx alone held to AVX2", Setting(isa="avx2")),
}
PARTS = ["k10", *OTHERS, "threads"]
FOR_THREADS = ["smtp", "noise4", "laboratory"]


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

    def peers_on(self, name: str, setting: Setting) -> dict[str, Timing]:
        key = name, replace(setting, isa="")
        if key not in self.peers:
            self.peers[key] = time_peers(self.bench, self.sets[name], setting)
        return self.peers[key]

    def beside_peers(self, setting: Setting) -> None:
        print_head(
            f"k = {setting.k}; milliseconds",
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
            peers = self.peers_on(name, setting)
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

    def gain(self, name: str, setting: Setting) -> float:
        peers = self.peers_on(name, setting)
        own = odx_from_r(self.bench, self.sets[name], setting)
        self.check(name, own, peers)
        return min(timing.seconds for timing in peers.values()) / own.seconds

    def other_settings(self, settings: dict[str, Setting]) -> None:
        print_head("Other settings; fastest peer / odx in R", "Set", *settings)
        gains = []
        for name in [name for name in self.sets if name in FEW] or self.sets:
            gains.append([self.gain(name, setting) for setting in settings.values()])
            print_row(name, *(f"{gain:.1f}×" for gain in gains[-1]))
        print_row("Geometric mean", *(f"{geometric_mean(each):.1f}×" for each in zip(*gains)))

    def two_threads(self, setting: Setting) -> None:
        title = f"Two threads against one, k = {setting.k}; milliseconds"
        print_head(title, "Set", "One thread", "Two threads", "Gain")
        bench = replace(self.bench, clock=time.perf_counter)
        for name, rows in self.sets.items():
            if name not in FOR_THREADS:
                continue
            one, two = (odx_from_r(bench, rows, replace(setting, threads=n)) for n in (1, 2))
            self.check(name, one, {"odx on two threads": two})
            gain = f"{one.seconds / two.seconds:.2f}×"
            print_row(name, milliseconds(one), milliseconds(two), gain)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds labelled/")
    parser.add_argument("--build", type=Path, default=Path("build"), help="where libodx.so is")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--sets", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--threads", type=int, default=1, help="for every tool")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    arguments = parser.parse_args()

    os.environ.pop("ODX_ISA", None)
    with tempfile.TemporaryDirectory() as scratch:
        clock = time.process_time if arguments.cpu_time else time.perf_counter
        bench = Bench(arguments.build.resolve(), Path(scratch), clock)
        comparison = Comparison(bench, arguments.data, arguments.sets)
        if "k10" in arguments.parts:
            comparison.beside_peers(replace(MAIN, threads=arguments.threads))
        others = [OTHERS[part] for part in OTHERS if part in arguments.parts]
        if others:
            threads = arguments.threads
            comparison.other_settings({title: replace(s, threads=threads) for title, s in others})
        if "threads" in arguments.parts:
            comparison.two_threads(MAIN)
    print("", *comparison.faults or ["All the answers agree."], sep="\n")
    return 1 if comparison.faults else 0


if __name__ == "__main__":
    sys.exit(main())
