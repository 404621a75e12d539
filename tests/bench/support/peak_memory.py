"""Prints how far a default fit raises this process's peak memory, in sizes of the table.

Arguments: ROWS COLUMNS THREADS. The count starts before odx is handed the table, so it
includes odx's copy. It needs Linux.
"""

import sys
from pathlib import Path

from support.c_api import CApi
from support.shapes import Shape


def resident_bytes(field):
    lines = Path("/proc/self/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(field))


rows, columns, threads = map(int, sys.argv[1:])
table = Shape(rows, columns).draw()
api = CApi(threads)
before = resident_bytes("VmRSS")
api.fit(table)
print((resident_bytes("VmHWM") - before) / (8 * rows * columns))
