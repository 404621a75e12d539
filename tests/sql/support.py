"""What the tests of the SQLite extension share."""

import csv
import json
import math
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXTENSION = str(Path(os.environ.get("ODX_EXTENSION", ROOT / "build/odx.so")).resolve())
DEMO = ROOT / "demo/patients.csv"

# Options under which a score is a distance that can be worked out by hand.
PLAIN = {"method": "knn", "k": 1, "scale": "none", "features": ["x", "y"]}


def connect(path=":memory:", **settings):
    db = sqlite3.connect(path, isolation_level=None, **settings)
    db.enable_load_extension(True)
    db.load_extension(EXTENSION)
    return db


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def make_table(db, name, columns, rows, suffix=""):
    """`columns` is SQL, as in "x REAL, y REAL"."""
    rows = list(rows)
    db.execute("SAVEPOINT making")
    db.execute(f"CREATE TABLE {name} ({columns}) {suffix}")
    if rows:
        db.executemany(f"INSERT INTO {name} VALUES ({','.join('?' * len(rows[0]))})", rows)
    db.execute("RELEASE making")


def normal_rows(count, seed, width=2):
    """Rows of a patient's id and some standard normal values."""
    draw = random.Random(seed)
    return [(f"S{seed}-{i}", *(draw.gauss(0, 1) for _ in range(width))) for i in range(count)]


def nearest_distance(point, others):
    return min(math.dist(point, other) for other in others)


def start_python(code, *arguments):
    """Another process, which can import this module and loads the same extension."""
    return subprocess.Popen(
        [sys.executable, "-c", code, *arguments],
        cwd=Path(__file__).parent,
        env=os.environ | {"ODX_EXTENSION": EXTENSION},
        stdout=subprocess.PIPE,
    )


def shell(script, *arguments, cwd=None):
    return subprocess.run(
        ["sqlite3", "-bail", "-batch", "-init", os.devnull, *arguments],
        input=f'.load "{EXTENSION}"\n{script}',
        capture_output=True,
        encoding="utf-8",
        cwd=cwd,
        # The shell runs only with the library that it was built for.
        env=os.environ | {"LD_PRELOAD": ""},
        timeout=120,
    )


class SqlTest(unittest.TestCase):
    def setUp(self):
        self.db = self.open(":memory:")

    def open(self, path, **settings):
        db = connect(path, **settings)
        self.addCleanup(db.close)
        return db

    def scratch(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return Path(folder.name)

    def use_file(self):
        """Moves the test to a database on disk, and returns its path."""
        path = str(self.scratch() / "clinic.db")
        self.db = self.open(path, timeout=0)
        return path

    def rows(self, sql, *values):
        return self.db.execute(sql, values).fetchall()

    def column(self, sql, *values):
        return [row[0] for row in self.rows(sql, *values)]

    def value(self, sql, *values):
        (value,) = self.column(sql, *values)
        return value

    def json(self, sql, *values):
        return json.loads(self.value(sql, *values))

    def fit(self, model, table, options=None, **more):
        options = json.dumps({**(options or {}), **more})
        return self.json("SELECT odx_fit(?, ?, ?)", model, table, options)

    def refuses(self, words, sql, *values, code=sqlite3.SQLITE_ERROR):
        with self.assertRaisesRegex(sqlite3.Error, words) as caught:
            self.rows(sql, *values)
        self.assertEqual(caught.exception.sqlite_errorcode & 0xFF, code, caught.exception)

    def add_points(self):
        """The table `points` and its model `m`. E is 10 from D; the others are 1 from the next."""
        points = [("A", 0, 0), ("B", 1, 0), ("C", 2, 0), ("D", 3, 0), ("E", 3, 10)]
        make_table(self.db, "points", "patient, x, y", points)
        return self.fit("m", "points", PLAIN, id="patient")

    def add_demo(self):
        """The table `patients`, all text, as .import makes it."""
        with DEMO.open(newline="", encoding="utf-8") as file:
            names, *rows = csv.reader(file)
        make_table(self.db, "patients", ", ".join(f"{name} TEXT" for name in names), rows)
