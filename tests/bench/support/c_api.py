"""The C API of $ODX_LIBRARY, for the benchmarks."""

import ctypes
import json
import os
import sqlite3
import time
from ctypes import POINTER, byref, c_char, c_char_p, c_double, c_size_t, c_void_p

LIBRARY = ctypes.CDLL(os.environ.get("ODX_LIBRARY", "build/libodx.so"))
LIBRARY.odx_context_new.restype = LIBRARY.odx_buffer_data.restype = c_void_p
LIBRARY.odx_context_error.restype = c_char_p
LIBRARY.odx_table_reals.restype = POINTER(c_double)
for getter in ("odx_buffer_size", "odx_table_find", "odx_table_row_count"):
    getattr(LIBRARY, getter).restype = c_size_t
CATEGORY = 5


def seconds(work, runs=3, clock=time.process_time, patience=float("inf")):
    """The best of several runs, or of as many as begin within `patience` seconds."""
    times = []
    while len(times) < runs and sum(times) < patience:
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def connect():
    db = sqlite3.connect(":memory:", isolation_level=None)
    db.enable_load_extension(True)
    db.load_extension(os.environ.get("ODX_EXTENSION", "build/odx.so"))
    return db


def add_table(db, name, table):
    columns = [
        c.tolist() if c.dtype.kind == "f" else map(label, c.tolist()) for c in table.values()
    ]
    db.execute(f"CREATE TABLE {name} ({', '.join(table)})")
    db.execute("BEGIN")
    db.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(table))})", zip(*columns))
    db.execute("COMMIT")


def label(code):
    return f"L{code}"


class Handle(c_void_p):
    """Frees what it points to."""

    free = None

    def __del__(self):
        if self.free:
            self.free(self)


class CApi:
    """A table is a dict of arrays: doubles, or 32-bit codes of categories. Options are keywords."""

    def __init__(self, threads=1):
        self.threads = threads
        self.context = c_void_p(LIBRARY.odx_context_new())

    def call(self, name, *arguments):
        if getattr(LIBRARY, name)(self.context, *arguments) != 0:
            raise RuntimeError(f"{name}: {LIBRARY.odx_context_error(self.context).decode()}")

    def make(self, kind, name, *arguments):
        handle = Handle()
        handle.free = getattr(LIBRARY, f"odx_{kind}_free")
        self.call(name, *arguments, byref(handle))
        return handle

    def json(self, options):
        return json.dumps({**options, "threads": self.threads}).encode()

    def table(self, columns):
        if columns is None:
            return None
        table = self.make("table", "odx_table_new", c_size_t(len(next(iter(columns.values())))))
        for name, column in columns.items():
            start = table, name.encode()
            cells = byref(c_char.from_buffer(column))
            if memoryview(column).format == "d":
                self.call("odx_table_add_reals", *start, cells)
            else:
                count = column.max() + 1
                labels = (c_char_p * count)(*(label(code).encode() for code in range(count)))
                self.call("odx_table_add_coded", *start, CATEGORY, cells, labels, c_size_t(count))
        return table

    def fit(self, columns, **options):
        return self.make("model", "odx_fit", self.table(columns), self.json(options))

    def verb(self, name, model, columns=None, kind="table", **options):
        return self.make(kind, name, model, self.table(columns), self.json(options))

    def scores(self, model):
        table = self.verb("odx_score", model)
        column = c_size_t(LIBRARY.odx_table_find(table, b"score"))
        return LIBRARY.odx_table_reals(table, column)[: LIBRARY.odx_table_row_count(table)]

    def save(self, model):
        return self.make("buffer", "odx_save", model)

    def load(self, saved):
        data, size = LIBRARY.odx_buffer_data(saved), LIBRARY.odx_buffer_size(saved)
        return self.make("model", "odx_load", c_void_p(data), c_size_t(size))
