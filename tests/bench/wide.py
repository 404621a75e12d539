"""Times every verb through C, R and SQL, on tables of many shapes.

The tables are made here, so the data folder is not read. Figures are CPU time on one thread, with
default options. A batch is 10,000 new rows, or 1,000 for the smallest tables; `retain` adds 100
cases. R saves to a file and the others to memory. In SQL a fit includes storing the model.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from support.c_api import CApi, connect, label, seconds
from support.markdown import figure, print_head, print_row
from support.shapes import Shape, first_rows

SHAPES = [
    Shape(1_000, 3),
    Shape(1_000, 200),
    Shape(10_000, 30, "missing"),
    Shape(10_000, 200),
    Shape(100_000, 12),
    Shape(100_000, 12, "duplicates"),
    Shape(100_000, 12, "categorical"),
    Shape(100_000, 12, "missing"),
    Shape(100_000, 6, "visits"),
    Shape(100_000, 6, "groups"),
    Shape(1_000_000, 3),
]
BATCH = 10_000
RETAINED = 100
PATIENCE = 0.05  # Work that takes longer, in seconds, is timed once.
TABLES = {
    "Outliers; milliseconds": (1e3, "fit, score, explain, neighbours, report, save, load"),
    "Cases; milliseconds": (1e3, "fit cases, classify, retain, competence, influence"),
    "One new row a call; microseconds": (
        1e6,
        "score one, explain one, neighbours one, classify one",
    ),
}


def time_all(works):
    times = {}
    for name, work in works.items():
        if name.endswith(" one"):
            work()  # The first call may build an index.
        times[name] = seconds(work, 100, patience=PATIENCE)
    return times


def without_outcome(table):
    return {name: column for name, column in table.items() if name != "outcome"}


def through_c(past_cases, new_cases, roles):
    api = CApi()
    past, new = without_outcome(past_cases), without_outcome(new_cases)
    one, confirmed = api.table(first_rows(new, 1)), first_rows(new_cases, RETAINED)
    regression = api.json({"response": "x0", **roles})
    kept = {}

    def of_one(verb, model):
        return lambda: api.make("table", verb, kept[model], one, None)

    return time_all(
        {
            "fit": lambda: kept.update(model=api.fit(past, **roles)),
            "score": lambda: api.verb("odx_score", kept["model"], new),
            "explain": lambda: api.verb("odx_explain", kept["model"], new),
            "neighbours": lambda: api.verb("odx_neighbours", kept["model"], new),
            "report": lambda: api.verb("odx_report", kept["model"], kind="buffer"),
            "save": lambda: kept.update(saved=api.save(kept["model"])),
            "load": lambda: api.load(kept["saved"]),
            "fit cases": lambda: kept.update(cases=api.fit(past_cases, outcome="outcome", **roles)),
            "classify": lambda: api.verb("odx_cbr_classify", kept["cases"], new),
            "retain": lambda: api.verb("odx_cbr_retain", kept["cases"], confirmed, kind="model"),
            "competence": lambda: api.verb("odx_cbr_competence", kept["cases"]),
            "influence": lambda: api.make("table", "odx_influence", api.table(past), regression),
            "score one": of_one("odx_score", "model"),
            "explain one": of_one("odx_explain", "model"),
            "neighbours one": of_one("odx_neighbours", "model"),
            "classify one": of_one("odx_cbr_classify", "cases"),
        }
    )


def through_r(past_cases, new_cases, roles):
    types = {n: "double" if c.dtype.kind == "f" else "integer" for n, c in past_cases.items()}
    plan = {"types": types, "roles": roles, "retained": RETAINED, "patience": PATIENCE}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "plan.json").write_text(json.dumps(plan))
        for table, columns in {"past": past_cases, "new": new_cases}.items():
            for name, column in columns.items():
                column.tofile(Path(folder, f"{table} {name}"))
        script = Path(__file__).parent / "support" / "wide_verbs.R"
        return json.loads(subprocess.check_output(["Rscript", script, folder]))


def add_table(db, name, table):
    columns = [
        c.tolist() if c.dtype.kind == "f" else map(label, c.tolist()) for c in table.values()
    ]
    db.execute(f"CREATE TABLE {name} ({', '.join(table)})")
    db.execute("BEGIN")
    db.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(table))})", zip(*columns))
    db.execute("COMMIT")


def through_sql(past_cases, new_cases, roles):
    db = connect()
    add_table(db, "past_cases", past_cases)
    add_table(db, "past", without_outcome(past_cases))
    add_table(db, "new", without_outcome(new_cases))
    add_table(db, "confirmed", first_rows(new_cases, RETAINED))
    kept = {}

    def select(query, **options):
        options = json.dumps({**options, "threads": 1})
        return lambda: db.execute(f"SELECT {query}", {"options": options, **kept}).fetchall()

    export = select("odx_export('model')")
    works = {
        "fit": select("odx_fit('model', 'past', :options)", **roles),
        "score": select("sum(row), sum(score) FROM odx_scores('model', 'new', :options)"),
        "explain": select("sum(row), sum(value) FROM odx_explanations('model', 'new', :options)"),
        "neighbours": select("sum(neighbour_row) FROM odx_neighbours('model', 'new', :options)"),
        "report": select("length(odx_report('model', NULL, :options))"),
        "save": lambda: kept.update(saved=export()[0][0]),
        "load": select("odx_import('copy', :saved)"),
        "fit cases": select("odx_fit('cases', 'past_cases', :options)", outcome="outcome", **roles),
        "classify": select("sum(row), count(class) FROM odx_cbr_classes('cases', 'new', :options)"),
        "competence": select(
            "sum(row), sum(uses) FROM odx_cbr_competence('cases', NULL, :options)"
        ),
        "influence": select(
            "sum(row) FROM odx_influence('past', :options)", response="x0", **roles
        ),
        "score one": select("odx_score('model', 'new', 1)"),
        "explain one": select("odx_explain('model', 'new', 1)"),
        "neighbours one": select("neighbour_row FROM odx_neighbours('model', 'new') WHERE row = 1"),
        "classify one": select("odx_cbr_classify('cases', 'new', 1)"),
    }
    times = time_all(works)
    # Only once, since a second time there would be nothing new.
    times["retain"] = seconds(select("odx_cbr_retain('cases', 'confirmed', :options)"), 1)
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
        past = shape.draw(outcome=True)
        new = shape.draw(min(shape.rows, BATCH), seed=2, outcome=True)
        times[shape] = [INTERFACES[name](past, new, shape.roles) for name in arguments.through]
    for title, (unit, names) in TABLES.items():
        works = names.split(", ")
        print_head(f"{title} through {' / '.join(arguments.through)}", "Table", *works)
        for shape, runs in times.items():
            cells = (" / ".join(figure(run[work] * unit) for run in runs) for work in works)
            print_row(shape, *cells)


if __name__ == "__main__":
    main()
