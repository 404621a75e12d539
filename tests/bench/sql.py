"""Times the SQLite extension beside a hand-written query and beside the C API.

Usage: sql.py DATA_DIR [ROWS]. The tables are made here, so DATA_DIR is not read. Figures are CPU
seconds on one thread: the best of three runs, or of as many as begin within half a second.
"""

import json
import sys
from functools import partial

from support.c_api import CApi, add_table, connect, seconds
from support.shapes import Shape

NAMES = [f"x{j}" for j in range(12)]
ONE_THREAD = '{"threads": 1}'
FITS = {"knn": {"method": "knn", "k": 10}, "default": {}}
ROWS_ONE_BY_ONE = 10_000

timed = partial(seconds, patience=0.5)


def lab_tables(arguments):
    """The training rows and as many new ones."""
    shape = Shape(int(arguments[2]) if len(arguments) > 2 else 100_000, len(NAMES))
    print(f"{shape.rows} rows, {len(NAMES)} columns\n")
    return shape.draw(), shape.draw(seed=2)


def by_hand(db):
    """Seconds to find one row's ten neighbours with plain SQL."""
    distance = " + ".join(f"({name} - :{name}) * ({name} - :{name})" for name in NAMES)
    row = dict(zip(NAMES, db.execute("SELECT * FROM patients").fetchone()))
    query = f"SELECT rowid FROM patients ORDER BY {distance} LIMIT 10"
    return timed(lambda: db.execute(query, row).fetchall())


def compare(db, tables, label, options):
    api = CApi()

    def sql(query, *values, runs=3):
        return timed(lambda: db.execute(query, values).fetchall(), runs)

    def show(work, in_sql, in_c):
        print(f"| {label} | {work} | {in_sql:.3f} | {in_c:.3f} | {in_sql / in_c:.2f} |", flush=True)

    models = []
    in_c = timed(lambda: models.append(api.fit(tables["patients"], **options)))
    show(
        "odx_fit",
        sql("SELECT odx_fit('m', 'patients', ?)", json.dumps({**options, "threads": 1})),
        in_c,
    )
    model = models[-1]
    for function, verb, cells in [
        ("odx_scores", "odx_score", "sum(score), count(note)"),
        ("odx_explanations", "odx_explain", "sum(contribution)"),
        ("odx_neighbours", "odx_neighbours", "sum(distance), sum(neighbour_row)"),
    ]:
        for table in ("july", None):
            query = f"SELECT sum(row), {cells} FROM {function}('m', ?, ?)"
            in_c = timed(lambda: api.verb(verb, model, tables.get(table)))
            rows = "new rows" if table else "training rows"
            show(f"{function}, {rows}", sql(query, table, ONE_THREAD), in_c)
    query = "SELECT count(odx_explain(model, rowid)) FROM patients, odx_models WHERE rowid <= ?"
    count = min(ROWS_ONE_BY_ONE, len(tables["patients"]["x0"]))
    return sql(query, count, runs=1) / count


def main():
    db = connect()
    tables = dict(zip(["patients", "july"], lab_tables(sys.argv)))
    for name, table in tables.items():
        add_table(db, name, table)
    print("| Method | Work | SQL | C | SQL / C |\n|---|---|---|---|---|")
    per_row = {label: compare(db, tables, label, options) for label, options in FITS.items()}
    hand = by_hand(db)
    print(f"\nOne row by ORDER BY distance LIMIT 10: {hand * 1e6:.0f} microseconds")
    for label, each in per_row.items():
        print(
            f"odx_explain, {label}: {each * 1e6:.0f} microseconds, {hand / each:.0f} times faster"
        )


if __name__ == "__main__":
    main()
