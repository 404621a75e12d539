"""Records what a release makes of its own stored models, for later builds to be held against.

Run it with ODX_LIBRARY set to the library of the release that froze FORMAT. It never replaces a
record.
"""

import json
import lzma
import tempfile
from pathlib import Path

import through_c
from stored_models import FORMAT, recorded, unpacked_folders, with_paths

UPGRADES = Path(__file__).parent / "upgrades"

# Few distinct rows, most of them repeated, and a far one that the `lof` of release 0.1.0 missed.
# That release fitted lof_grades.odx to them.
GRADES = {
    "patient": list(range(121)),
    "pain": [i % 3 for i in range(120)] + [9],
    "fever": [i % 4 for i in range(120)] + [9],
}
FIT_GRADES = ("fit", "grades", {"id": "patient", "method": "lof"})


def upkeep(record):
    """For each case base of classes in a wide table: a retain of new rows, and a pruning."""
    [table] = record["tables"]
    asked = [("columns", None, {}), ("score", table, {}), ("cbr_classify", None, {"votes": True})]
    return {
        kind: [("cbr_retain", table, {}), *asked, ("cbr_prune", None, {"size": 0.8}), *asked]
        for kind, steps in record["cases"].items()
        if any(step[0] == "cbr_classify" for step in steps)
        and kind not in ("estimates", "visit_cases")
    }


def main():
    records = {}
    with tempfile.TemporaryDirectory() as scratch:
        for folder, record in unpacked_folders(scratch):
            if not folder.name.startswith(f"format-{FORMAT}"):
                continue
            results = through_c.run(with_paths(upkeep(record), "load", folder), record["tables"])
            records[folder.name] = {
                kind: list(map(recorded, steps)) for kind, steps in results.items()
            }
    with lzma.open(UPGRADES / f"format-{FORMAT}-retained.json.xz", "xt", encoding="utf-8") as file:
        json.dump(records, file)


if __name__ == "__main__":
    main()
