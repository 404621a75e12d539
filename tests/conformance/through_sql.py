"""Runs cases through the SQLite extension at $ODX_EXTENSION."""

import contextlib
import json
import os
import sqlite3

TABLE_FUNCTIONS = {
    "score": "scores",
    "explain": "explanations",
    "cbr_classify": "cbr_classes",
    "cbr_explain": "cbr_explanations",
}


def prepare(database, tables):
    database.enable_load_extension(True)
    database.load_extension(os.path.abspath(os.environ.get("ODX_EXTENSION", "build/odx.so")))
    for table, columns in tables.items():
        names = ", ".join('"' + name.replace('"', '""') + '"' for name in columns)
        database.execute(f"DROP TABLE IF EXISTS {table}")
        database.execute(f"CREATE TABLE {table} ({names})")
        places = ", ".join("?" * len(columns))
        database.executemany(f"INSERT INTO {table} VALUES ({places})", zip(*columns.values()))


def select(database, function, *arguments):
    """The function's columns, and those that an option adds as JSON."""
    places = ", ".join("?" * len(arguments))
    cursor = database.execute(f"SELECT *, odx_more FROM {function}({places})", arguments)
    names = [column[0] for column in cursor.description[:-1]]
    columns = {name: [] for name in names}
    for *cells, more in cursor:
        for name, cell in [*zip(names, cells), *json.loads(more or "{}").items()]:
            columns.setdefault(name, []).append(cell)
    return columns


def run_case(database, model, steps):
    for verb, table, options in steps:
        function, options = "odx_" + TABLE_FUNCTIONS.get(verb, verb), json.dumps(options)
        result = {}
        if verb in ("fit", "cbr_retain"):
            database.execute(f"SELECT {function}(?, ?, ?)", (model, table, options))
        elif verb == "cbr_prune":
            in_place = json.dumps({**json.loads(options), "replace": True})
            database.execute(f"SELECT {function}(?, ?, ?)", (model, model, in_place))
        elif verb == "influence":
            result = select(database, function, table, options)
        elif verb == "columns":
            result = select(database, function, model)
        elif verb == "save" and options == '{"again": true}':
            source = dict(database.execute("SELECT model, model_source FROM odx_models"))[model]
            in_place = json.dumps({"source": source, "replace": True})
            database.execute("SELECT odx_import(?1, odx_export(?1), ?2)", (model, in_place))
        elif verb not in ("save", "load"):  # A model is in the database under its case's name.
            result = select(database, function, model, table, options)
        yield result


def run(cases, tables, path=":memory:"):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as database:
        prepare(database, tables)
        return {name: list(run_case(database, name, steps)) for name, steps in cases.items()}
