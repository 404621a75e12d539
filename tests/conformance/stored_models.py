"""Writes a small model of each kind as a file, as RDS and in a database, with its results.

Run it when a new stored format is frozen, after raising FORMAT. The folders of earlier formats stay
as they are: test_stored_models.py opens them all.
"""

import json
import shutil
from pathlib import Path

import through_c
import through_r
import through_sql
from cases import CASE_BASE, ID
from tables import as_typed

FORMAT = 1
STORED = Path(__file__).parent / "stored"
FEATURES = {"features": ["sex", "hgb", "hct", "glucose"]}
DETECTORS = ["auto", "knn", "lof", "db", "gmm"]
CLASSIFIERS = ["distance", "bayes", "regression"]
KINDS = {
    **{method: {**ID, "method": method} for method in DETECTORS},
    **{classifier: {**CASE_BASE, "classifier": classifier} for classifier in CLASSIFIERS},
    "subgroups": {**ID, "by": "course"},
}
# Wording may improve, and in SQL a retained case has no rowid.
UNRECORDED = ("reason", "note", "neighbour_row")


def with_paths(cases, verb, folder):
    """Each case with a step that saves its model afterwards, or loads it first."""
    steps = {kind: [(verb, str(folder / kind), {})] for kind in cases}
    if verb == "save":
        return {kind: cases[kind] + steps[kind] for kind in cases}
    return {kind: steps[kind] + cases[kind] for kind in cases}


def questions(options):
    verbs = ["score", "explain", "neighbours"] + ["cbr_classify"] * ("outcome" in options)
    return [("score", None, {"rows": [1, 42]})] + [(verb, "new", {}) for verb in verbs]


def main():
    folder = STORED / f"format-{FORMAT}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    fits = {kind: [("fit", "past", {**FEATURES, **options})] for kind, options in KINDS.items()}
    fits["distance"].append(("cbr_retain", "confirmed", {}))
    fits = with_paths(fits, "save", folder)
    training = {"past": as_typed(0, 60), "confirmed": as_typed(60, 64)}
    through_c.run(fits, training)
    through_r.run(fits, training)
    through_sql.run(fits, training, folder / "models.db")

    tables = {"new": as_typed(115, 117)}
    cases = {kind: questions(options) for kind, options in KINDS.items()}
    results = {
        kind: [
            {name: result[name] for name in result if name not in UNRECORDED} for result in results
        ]
        for kind, results in through_c.run(with_paths(cases, "load", folder), tables).items()
    }
    record = {"tables": tables, "cases": cases, "results": results}
    (folder / "results.json").write_text(json.dumps(record) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
