"""Lists the unusual rows of a CSV file through ctypes: python3 outliers.py patients.csv

libodx must be where the system looks for libraries, or in a folder of LD_LIBRARY_PATH.
"""

import csv
import ctypes
import sys
from ctypes import POINTER, byref, c_char_p, c_int, c_int32, c_size_t, c_void_p

odx = ctypes.CDLL("libodx.so.0")
handle, new_handle = c_void_p, POINTER(c_void_p)
for symbol, result, arguments in [
    ("odx_context_new", handle, []),
    ("odx_context_free", None, [handle]),
    ("odx_context_error", c_char_p, [handle]),
    ("odx_context_note_count", c_size_t, [handle]),
    ("odx_context_note", c_char_p, [handle, c_size_t]),
    ("odx_table_new", c_int, [handle, c_size_t, new_handle]),
    ("odx_table_free", None, [handle]),
    ("odx_table_add_text", c_int, [handle, handle, c_char_p, POINTER(c_char_p)]),
    ("odx_table_find", c_size_t, [handle, c_char_p]),
    ("odx_table_codes", POINTER(c_int32), [handle, c_size_t]),
    ("odx_table_text", c_char_p, [handle, c_size_t, c_size_t]),
    ("odx_fit", c_int, [handle, handle, c_char_p, new_handle]),
    ("odx_model_free", None, [handle]),
    ("odx_score", c_int, [handle, handle, handle, c_char_p, new_handle]),
]:
    getattr(odx, symbol).restype = result
    getattr(odx, symbol).argtypes = arguments


def check(context: int, status: int) -> None:
    """Shows the notes of the last call, and raises its error."""
    for note in range(odx.odx_context_note_count(context)):
        print("note:", odx.odx_context_note(context, note).decode(), file=sys.stderr)
    if status != 0:
        raise RuntimeError(odx.odx_context_error(context).decode())


def unusual_rows(header: list[str], rows: list[list[str]]) -> dict[int, str]:
    """The reason for each flagged row. Cells go in as text: odx decides which are numbers."""
    table, model, scores = handle(), handle(), handle()
    context = odx.odx_context_new()
    try:
        check(context, odx.odx_table_new(context, len(rows), byref(table)))
        for column, name in enumerate(header):
            cells = [row[column].encode() if column < len(row) else None for row in rows]
            array = (c_char_p * len(rows))(*cells)
            check(context, odx.odx_table_add_text(context, table, name.encode(), array))
        check(context, odx.odx_fit(context, table, None, byref(model)))
        check(context, odx.odx_score(context, model, None, None, byref(scores)))

        outlier = odx.odx_table_codes(scores, odx.odx_table_find(scores, b"outlier"))
        reason = odx.odx_table_find(scores, b"reason")
        flagged = [row for row in range(len(rows)) if outlier[row] == 1]
        return {row: odx.odx_table_text(scores, reason, row).decode() for row in flagged}
    finally:
        odx.odx_table_free(scores)
        odx.odx_model_free(model)
        odx.odx_table_free(table)
        odx.odx_context_free(context)


def main(path: str) -> None:
    with open(path, newline="", encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    for row, reason in unusual_rows(header, rows).items():
        print(f"row {row}: {reason}")


if __name__ == "__main__":
    main(sys.argv[1])
