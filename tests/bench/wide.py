"""Times every verb through C, R and SQL, on tables of many shapes.

The tables are made here, so the data folder is not read. Figures are CPU time on one thread, with
default options. A batch is 10,000 new rows or lines, or 1,000 for the smallest tables; `retain`
adds 100. `training` scores the training rows, and `evaluate` leaves each case out in turn. The
outcome is one of three classes, but for `fit amounts` and `estimate` a measurement. R saves to a
file and the others to memory. In SQL a fit includes storing the model.
"""

import argparse
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support.c_api import CApi, add_table, connect, seconds
from support.markdown import figure, print_head, print_row
from support.shapes import Shape, first_rows

SHAPES = [
    Shape(1_000, 3),
    Shape(1_000, 100),
    Shape(10_000, 30, "missing"),
    Shape(30_000, 12, "categorical"),
    Shape(30_000, 6, "groups"),
    Shape(30_000, 6, "history"),
    Shape(100_000, 12),
    Shape(200_000, 20, "long"),
    Shape(1_000_000, 3),
]
BATCH = 10_000
RETAINED = 100
MOST_CASES = 200_000
PATIENCE = 0.03  # Work that takes longer, in seconds, is timed once.
OUTLIERS = "fit, training, score, explain, cells, check, neighbours, report, save, load".split(", ")
CASES = "fit cases, classify, explain cases, evaluate, competence, retain".split(", ")
NUMBERS = "fit amounts, estimate, influence".split(", ")
ONE_ROW = "score one, explain one, neighbours one, classify one".split(", ")
TABLES = {
    "Outliers; milliseconds": (1e3, OUTLIERS),
    "Cases and regression; milliseconds": (1e3, CASES + NUMBERS),
    "One new row a call; microseconds": (1e6, ONE_ROW),
}
NOT_FOR_LINES = {"neighbours", "neighbours one", "influence"}


@dataclass
class Trial:
    """The tables of one shape, by name, and the works that it gets, in order."""

    tables: dict
    roles: dict
    works: list

    @classmethod
    def of(cls, shape):
        def with_only(outcome, table):
            others = {"outcome", "amount"} - {outcome}
            return {name: column for name, column in table.items() if name not in others}

        past = shape.draw(outcome=True)
        new = shape.draw(min(shape.rows, BATCH), seed=2, outcome=True)
        tables = {"past": with_only(None, past), "new": with_only(None, new)}
        works = OUTLIERS + ONE_ROW[:-1]
        if shape.rows <= MOST_CASES:
            works += CASES + NUMBERS + ONE_ROW[-1:]
            tables["past_cases"] = with_only("outcome", past)
            tables["past_amounts"] = with_only("amount", past)
            tables["confirmed"] = first_rows(with_only("outcome", new), RETAINED)
        if shape.kind == "long":
            works = [work for work in works if work not in NOT_FOR_LINES]
        return cls(tables, shape.roles, works)

    @property
    def regression(self):
        return {"response": "x0", **{key: self.roles[key] for key in self.roles.keys() - {"time"}}}

    def time(self, works):
        times = {}
        for name in self.works:
            if name.endswith(" one"):
                works[name]()  # The first call may build an index.
            # In SQL a second retain would find nothing new.
            times[name] = seconds(works[name], 1 if name == "retain" else 100, patience=PATIENCE)
        return times


def through_c(trial):
    api, tables = CApi(), trial.tables
    one = api.table(first_rows(tables["new"], 1))
    kept = {}

    def fit(model, table, **options):
        return lambda: kept.update({model: api.fit(tables[table], **options, **trial.roles)})

    def verb(name, model, table=None, kind="table"):
        return lambda: api.verb(name, kept[model], tables.get(table), kind)

    def of_one(name, model):
        return lambda: api.make("table", name, kept[model], one, None)

    regression = api.json(trial.regression)
    works = {
        "fit": fit("model", "past"),
        "training": verb("odx_score", "model"),
        "score": verb("odx_score", "model", "new"),
        "explain": verb("odx_explain", "model", "new"),
        "cells": verb("odx_cells", "model", "new"),
        "check": verb("odx_check", "model", "new"),
        "neighbours": verb("odx_neighbours", "model", "new"),
        "report": verb("odx_report", "model", kind="buffer"),
        "save": lambda: kept.update(saved=api.save(kept["model"])),
        "load": lambda: api.load(kept["saved"]),
        "fit cases": fit("cases", "past_cases", outcome="outcome"),
        "classify": verb("odx_cbr_classify", "cases", "new"),
        "explain cases": verb("odx_cbr_explain", "cases", "new"),
        "evaluate": verb("odx_evaluate", "cases"),
        "competence": verb("odx_cbr_competence", "cases"),
        "retain": verb("odx_cbr_retain", "cases", "confirmed", "model"),
        "fit amounts": fit("amounts", "past_amounts", outcome="amount"),
        "estimate": verb("odx_cbr_classify", "amounts", "new"),
        "influence": lambda: api.make(
            "table", "odx_influence", api.table(tables["past"]), regression
        ),
        "score one": of_one("odx_score", "model"),
        "explain one": of_one("odx_explain", "model"),
        "neighbours one": of_one("odx_neighbours", "model"),
        "classify one": of_one("odx_cbr_classify", "cases"),
    }
    return trial.time(works)


def through_r(trial):
    types = {
        table: {n: "double" if c.dtype.kind == "f" else "integer" for n, c in columns.items()}
        for table, columns in trial.tables.items()
    }
    plan = {
        "tables": types,
        "roles": trial.roles,
        "regression": trial.regression,
        "works": trial.works,
        "patience": PATIENCE,
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "plan.json").write_text(json.dumps(plan))
        for table, columns in trial.tables.items():
            for name, column in columns.items():
                column.tofile(Path(folder, f"{table} {name}"))
        script = Path(__file__).parent / "support" / "wide_verbs.R"
        return json.loads(subprocess.check_output(["Rscript", script, folder]))


def through_sql(trial):
    db = connect()
    for name, table in trial.tables.items():
        add_table(db, name, table)
    # With ids, a rowid would be answered from what is remembered of its patient. JSON is not.
    row = "'new', 1"
    if "id" in trial.roles:
        cells = ", ".join(f"'{name}', {name}" for name in trial.tables["new"])
        row = db.execute(f"SELECT quote(json_object({cells})) FROM new").fetchone()[0]
    kept = {}

    def select(query, **options):
        options = json.dumps({**options, "threads": 1})
        return lambda: db.execute(f"SELECT {query}", {"options": options, **kept}).fetchall()

    def fit(model, table, **options):
        return select(f"odx_fit('{model}', '{table}', :options)", **options, **trial.roles)

    def count(columns, function, model, table="'new'"):
        counts = ", ".join(f"count({column})" for column in columns.split())
        return select(f"{counts} FROM {function}('{model}', {table}, :options)")

    export = select("odx_export('model')")
    works = {
        "fit": fit("model", "past"),
        "training": count("row score", "odx_scores", "model", "NULL"),
        "score": count("row score", "odx_scores", "model"),
        "explain": count("row value", "odx_explanations", "model"),
        "cells": count("row reason", "odx_cells", "model"),
        "check": count("problem", "odx_check", "model"),
        "neighbours": count("neighbour_row", "odx_neighbours", "model"),
        "report": select("length(odx_report('model', NULL, :options))"),
        "save": lambda: kept.update(saved=export()[0][0]),
        "load": select("odx_import('copy', :saved)"),
        "fit cases": fit("cases", "past_cases", outcome="outcome"),
        "classify": count("row class", "odx_cbr_classes", "cases"),
        "explain cases": count("row support", "odx_cbr_explanations", "cases"),
        "evaluate": count("sensitivity", "odx_evaluate", "cases", "NULL"),
        "competence": count("row uses", "odx_cbr_competence", "cases", "NULL"),
        "retain": select("odx_cbr_retain('cases', 'confirmed', :options)"),
        "fit amounts": fit("amounts", "past_amounts", outcome="amount"),
        "estimate": count("row estimate", "odx_cbr_classes", "amounts"),
        "influence": select("count(row) FROM odx_influence('past', :options)", **trial.regression),
        "score one": select(f"odx_score('model', {row})"),
        "explain one": select(f"odx_explain('model', {row})"),
        "neighbours one": select("neighbour_row FROM odx_neighbours('model', 'new') WHERE row = 1"),
        "classify one": select(f"odx_cbr_classify('cases', {row})"),
    }
    times = trial.time(works)
    db.close()
    return times


INTERFACES = {"C": through_c, "R": through_r, "SQL": through_sql}


def parse_shape(text):
    rows, columns, *kind = text.split(",")
    return Shape(int(rows), int(columns), *kind)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument(
        "--shapes", nargs="+", type=parse_shape, default=SHAPES, help="1000,3,clean"
    )
    parser.add_argument("--through", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    arguments = parser.parse_args()
    times = {}
    for shape in arguments.shapes:
        trial = Trial.of(shape)
        times[shape] = [INTERFACES[name](trial) for name in arguments.through]
    for title, (unit, works) in TABLES.items():
        print_head(f"{title} through {' / '.join(arguments.through)}", "Table", *works)
        for shape, runs in times.items():
            cells = [
                " / ".join(figure(r[work] * unit) for r in runs if work in r) for work in works
            ]
            if any(cells):
                print_row(shape, *cells)


if __name__ == "__main__":
    main()
