"""Holds what the conformance cases give on one system against what they give on another.

    across_systems.py record FILE    writes the results of $ODX_LIBRARY
    across_systems.py compare FILE   compares its results with those, and reports in TAP
"""

import json
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import through_c
from cases import CASES
from tables import TABLES

Results = list[dict[str, list[Any]]]


def is_same(cell: object, recorded: object) -> bool:
    """Maths libraries differ in the last bit, and a fit's iterations carry that further."""
    if isinstance(cell, float) and isinstance(recorded, float):
        return math.isclose(cell, recorded, rel_tol=1e-9, abs_tol=1e-12)
    return cell == recorded


def differences(case: str, results: Results, record: Results) -> Iterator[str]:
    for step, result, recorded in zip(CASES[case], results, record, strict=True):
        for name in result.keys() | recorded.keys():
            found, wanted = result.get(name, []), recorded.get(name, [])
            pairs = [pair for pair in zip(found, wanted) if not is_same(*pair)]
            if pairs or len(found) != len(wanted):
                yield f"{step}, {name}: {len(found)} rows for {len(wanted)}; {pairs[:2]!a}"


def main(action: str, path: str) -> int:
    results = through_c.run(CASES, TABLES)
    if action == "record":
        Path(path).write_text(json.dumps(results))
        return 0
    record = json.loads(Path(path).read_text())
    faults = [list(differences(case, results[case], record[case])) for case in CASES]
    for number, (case, lines) in enumerate(zip(CASES, faults), 1):
        print("not ok" if lines else "ok", number, "-", case)
        for line in lines:
            print("#", line)
    return int(any(faults))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
