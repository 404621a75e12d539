"""Writes models of each kind as files, as RDS and in a database, with their results.

Run it when a new stored format is frozen, after raising FORMAT, or after adding an archive for a
new version of a section. It writes only the archives that are absent, and test_stored_models.py
opens them all.
"""

import gzip
import json
import shutil
import tarfile
import tempfile
from pathlib import Path

import clinic
import through_c
import through_r
import through_sql
from cases import ID

FORMAT = 2
STORED = Path(__file__).parent / "stored"
# Wording may improve, and in SQL a retained case has no rowid.
UNRECORDED = ("reason", "note", "row", "neighbour_row")

MESSY = {
    **ID,
    "features": ["seen", "ward", "smoker", "hgb", "hct", "creatinine", "urea"],
    "missing": {"urea": [999]},
}
UPKEEP = [("cbr_retain", "confirmed", {}), ("cbr_prune", None, {"size": 220})]
VISITS = {
    "past": clinic.visits(1, 100),
    "confirmed": clinic.visits(91, 20),
    "later": clinic.visits(81, 30),
}
RECORDS = {"past": clinic.lab_records(1, 80), "later": clinic.lab_records(75, 12)}
OVER_TIME = {**ID, "time": "day"}
LINES = {**OVER_TIME, "names_from": "test", "values_from": "result", "units_from": "unit"}
METHODS = ["auto", "knn", "lof", "db", "gmm", "copod", "ecod"]


def fit(**options):
    return [("fit", "past", options)]


# Each archive's tables, and the steps that make its models.
ARCHIVES = {
    "visits": (
        VISITS,
        {
            **{name: fit(**MESSY, method=name) for name in METHODS},
            "iforest": fit(**MESSY, method="iforest", trees=20),
            "autoencoder": fit(**MESSY, method="autoencoder", hidden=[6, 2, 6]),
            "subgroups": fit(**MESSY, by="site"),
            "knn_subgroups": fit(**MESSY, by="site", method="knn", weights={"hgb": 2}, k=7),
        },
    ),
    "cases": (
        VISITS,
        {
            name: fit(**MESSY, outcome="diagnosis", classifier=name) + UPKEEP
            for name in ["distance", "bayes", "regression"]
        },
    ),
    "records": (
        RECORDS,
        {
            "history": fit(**OVER_TIME, limits={"hgb": [2, 25]}),
            "earlier_visits": fit(**OVER_TIME, history="past", method="gmm"),
            "rare": fit(**OVER_TIME, outcome="diagnosis", costs={"sepsis": 5}),
            "estimates": fit(**OVER_TIME, outcome="hct"),
        },
    ),
    "lines": (
        {name: clinic.as_lines(records) for name, records in RECORDS.items()},
        {"lines": fit(**LINES), "visit_cases": fit(**LINES, outcome="diagnosis")},
    ),
    "categories": (
        {name: clinic.with_sex(records) for name, records in RECORDS.items()},
        {"traits": fit(**OVER_TIME), "sample": fit(**OVER_TIME, history="past", sampled_from=9000)},
    ),
    "words": (
        {name: clinic.as_lines(records) for name, records in RECORDS.items()},
        {"words": fit(**LINES)},
    ),
    "wide": (
        {"past": clinic.panel(1, 200, 44, 5), "later": clinic.panel(1000, 60, 44, 5)},
        {name: fit(**ID, method=name) for name in ["auto", "knn"]},
    ),
    "long": (
        {"past": clinic.panel(1, 6500, 3, 3), "later": clinic.panel(9000, 60, 3, 3)},
        {name: fit(**ID, method=name) for name in ["auto", "knn"]},
    ),
}


def with_paths(cases, verb, folder):
    """Each case with a step that saves its model afterwards, or loads it first."""
    steps = {kind: [(verb, str(folder / kind), {})] for kind in cases}
    if verb == "save":
        return {kind: cases[kind] + steps[kind] for kind in cases}
    return {kind: steps[kind] + cases[kind] for kind in cases}


def unpacked_folders(scratch):
    """A copy of each folder or archive of models, with its record of tables, cases and results."""
    for stored in sorted(STORED.iterdir()):
        folder = Path(scratch, stored.name)
        (shutil.copytree if stored.is_dir() else shutil.unpack_archive)(stored, folder)
        yield folder, json.loads((folder / "results.json").read_text(encoding="utf-8"))


def questions(options):
    few = {"rows": [1, 2, 3, 42]}
    steps = [("columns", None, {}), ("score", "later", {})]
    steps += [("explain", "later", few), ("cells", "later", {**few, "all": True})]
    if "outcome" in options or "names_from" not in options:
        steps.append(("neighbours", "later", few))
    if "outcome" in options:
        steps.append(("cbr_explain", "later", few))
        return steps + [("cbr_classify", "later", {}), ("cbr_classify", None, {})]
    return steps + [("score", None, few), ("explain", None, few)]


def recorded(result):
    return {
        name: [float(f"{cell:.11g}") if isinstance(cell, float) else cell for cell in cells]
        for name, cells in result.items()
        if name not in UNRECORDED
    }


def store(folder, tables, makers):
    saving = with_paths(makers, "save", folder)
    through_c.run(saving, tables)
    through_r.run(saving, tables)
    through_sql.run(saving, tables, folder / "models.db")
    # R reads either form, and only this one shares its bytes with the other copies in the archive.
    for rds in folder.glob("*.rds"):
        rds.write_bytes(gzip.decompress(rds.read_bytes()))

    later = {"later": tables["later"]}
    cases = {kind: questions(steps[0][2]) for kind, steps in makers.items()}
    results = through_c.run(with_paths(cases, "load", folder), later)
    record = {
        "tables": later,
        "cases": cases,
        "results": {kind: list(map(recorded, steps)) for kind, steps in results.items()},
    }
    (folder / "results.json").write_text(json.dumps(record) + "\n", encoding="utf-8")


def main():
    for name, (tables, makers) in ARCHIVES.items():
        target = STORED / f"format-{FORMAT}-{name}.tar.xz"
        if target.exists():
            continue
        with tempfile.TemporaryDirectory() as scratch:
            store(Path(scratch), tables, makers)
            with tarfile.open(target, "x:xz") as archive:
                for path in sorted(Path(scratch).iterdir()):
                    archive.add(path, path.name)


if __name__ == "__main__":
    main()
