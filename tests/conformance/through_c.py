"""Runs cases through the C API of $ODX_LIBRARY."""

import contextlib
import ctypes
import json
import math
import os
from ctypes import POINTER, byref, c_char_p, c_double, c_int32, c_int64, c_size_t, c_void_p

from cases import MODEL_VERBS

REAL, INTEGER, BOOLEAN, DATE = 1, 2, 3, 6
MISSING_INTEGER = -(2**63)

odx = ctypes.CDLL(os.path.abspath(os.environ.get("ODX_LIBRARY", "build/libodx.so")))
odx.odx_context_new.restype = c_void_p
odx.odx_context_error.restype = odx.odx_table_name.restype = odx.odx_table_text.restype = c_char_p
odx.odx_table_row_count.restype = odx.odx_table_column_count.restype = c_size_t
odx.odx_table_reals.restype = POINTER(c_double)
odx.odx_table_integers.restype = POINTER(c_int64)
odx.odx_table_codes.restype = POINTER(c_int32)


def column_array(cells):
    """The function that adds these cells to a table, and the array that it takes."""
    kinds = {
        float: (odx.odx_table_add_reals, c_double, math.nan, float),
        int: (odx.odx_table_add_integers, c_int64, MISSING_INTEGER, int),
        str: (odx.odx_table_add_text, c_char_p, None, str.encode),
    }
    add, element, missing, convert = kinds[type(next(c for c in cells if c is not None))]
    return add, (element * len(cells))(*(missing if c is None else convert(c) for c in cells))


def result_cells(table, column):
    rows = odx.odx_table_row_count(table)
    kind = odx.odx_table_type(table, column)
    if kind in (REAL, DATE):
        return [None if math.isnan(c) else c for c in odx.odx_table_reals(table, column)[:rows]]
    if kind == INTEGER:
        cells = odx.odx_table_integers(table, column)[:rows]
        return [None if c == MISSING_INTEGER else c for c in cells]
    if kind == BOOLEAN:
        return [None if c < 0 else c for c in odx.odx_table_codes(table, column)[:rows]]
    texts = (odx.odx_table_text(table, column, c_size_t(row)) for row in range(rows))
    return [None if text is None else text.decode() for text in texts]


class Session(contextlib.ExitStack):
    """A context, and the handles to free with it."""

    def __init__(self, tables):
        super().__init__()
        self.tables = tables
        self.context = c_void_p(odx.odx_context_new())
        self.callback(odx.odx_context_free, self.context)
        odx.odx_context_set_first_row(self.context, 1)
        self.model = None

    def call(self, function, *arguments):
        if function(self.context, *arguments) != 0:
            raise RuntimeError(odx.odx_context_error(self.context).decode())

    def make(self, free, function, *arguments):
        handle = c_void_p()
        self.callback(free, handle)
        self.call(function, *arguments, byref(handle))
        return handle

    def table(self, columns):
        rows = c_size_t(len(columns["patient"]))
        table = self.make(odx.odx_table_free, odx.odx_table_new, rows)
        for name, cells in columns.items():
            add, array = column_array(cells)
            self.call(add, table, name.encode(), array)
        return table

    def store(self, verb, path):
        path = os.fsencode(path + ".odx")
        if verb == "save":
            self.call(odx.odx_save_file, self.model, path)
        else:
            self.model = self.make(odx.odx_model_free, odx.odx_load_file, path)
        return {}

    def step(self, verb, table, options):
        if verb in ("save", "load"):
            return self.store(verb, table)
        arguments = [] if verb in ("fit", "influence") else [self.model]
        if verb not in ("columns", "cbr_prune"):
            arguments.append(self.table(self.tables[table]) if table else None)
        arguments = [getattr(odx, "odx_" + verb), *arguments, json.dumps(options).encode()]
        if verb in MODEL_VERBS:
            self.model = self.make(odx.odx_model_free, *arguments)
            return {}
        result = self.make(odx.odx_table_free, *arguments)
        columns = map(c_size_t, range(odx.odx_table_column_count(result)))
        return {odx.odx_table_name(result, j).decode(): result_cells(result, j) for j in columns}


def run(cases, tables):
    with Session(tables) as session:
        return {name: [session.step(*step) for step in steps] for name, steps in cases.items()}
