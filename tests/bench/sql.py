"""Times the SQLite extension beside a hand-written query and beside the C API.

Usage: sql.py DATA_DIR [ROWS]. The tables are made here, so DATA_DIR is not read. Figures are CPU
seconds on one thread, the best of three runs.
"""

import json
import random
import sys
from array import array

from support.c_api import CApi, connect, seconds

NAMES = [f"x{j}" for j in range(12)]
ONE_THREAD = '{"threads": 1}'
FITS = {"knn": {"method": "knn", "k": 10}, "default": {}}


def lab_rows(count, seed):
    """Twelve values that follow three hidden ones, as related lab results do."""
    mixing = random.Random(0)
    loadings = [[mixing.gauss(0, 1) for _ in range(3)] for _ in NAMES]
    draw = random.Random(seed).gauss
    for _ in range(count):
        a, b, c = draw(0, 1), draw(0, 1), draw(0, 1)
        yield [a * p + b * q + c * r + draw(0, 0.3) for p, q, r in loadings]


def columns_of(rows):
    return {name: array("d", column) for name, column in zip(NAMES, zip(*rows))}


def add_table(db, name, rows):
    db.execute(f"CREATE TABLE {name} ({', '.join(f'{column} REAL' for column in NAMES)})")
    db.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(NAMES))})", rows)
    return columns_of(rows)


def by_hand(db):
    """Seconds to find one row's ten neighbours with plain SQL."""
    distance = " + ".join(f"({name} - :{name}) * ({name} - :{name})" for name in NAMES)
    row = dict(zip(NAMES, db.execute("SELECT * FROM patients").fetchone()))
    query = f"SELECT rowid FROM patients ORDER BY {distance} LIMIT 10"
    return seconds(lambda: db.execute(query, row).fetchall())


def compare(db, tables, label, options):
    api = CApi()

    def sql(query, *values, runs=3):
        return seconds(lambda: db.execute(query, values).fetchall(), runs)

    def show(work, in_sql, in_c):
        print(f"| {label} | {work} | {in_sql:.3f} | {in_c:.3f} | {in_sql / in_c:.2f} |", flush=True)

    in_c = seconds(lambda: api.fit(tables["patients"], **options))
    show(
        "odx_fit",
        sql("SELECT odx_fit('m', 'patients', ?)", json.dumps({**options, "threads": 1})),
        in_c,
    )
    model = api.fit(tables["patients"], **options)
    for function, verb, cells in [
        ("odx_scores", "odx_score", "sum(score), count(note)"),
        ("odx_explanations", "odx_explain", "sum(contribution)"),
        ("odx_neighbours", "odx_neighbours", "sum(distance), sum(neighbour_row)"),
    ]:
        for table in ("july", None):
            query = f"SELECT sum(row), {cells} FROM {function}('m', ?, ?)"
            in_c = seconds(lambda: api.verb(verb, model, tables.get(table)))
            rows = "new rows" if table else "training rows"
            show(f"{function}, {rows}", sql(query, table, ONE_THREAD), in_c)
    query = "SELECT count(odx_explain(model, rowid)) FROM patients, odx_models"
    return sql(query, runs=1) / len(tables["patients"]["x0"])


def main():
    rows = int(sys.argv[2]) if len(sys.argv) > 2 else 100_000
    db = connect()
    tables = {
        name: add_table(db, name, list(lab_rows(rows, seed)))
        for seed, name in enumerate(["patients", "july"], 1)
    }
    print(f"{rows} rows, {len(NAMES)} columns\n")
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
