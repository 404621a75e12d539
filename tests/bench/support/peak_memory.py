"""Prints how far a default fit of ROWS × COLUMNS raises this process's peak memory, in tables.

The count starts before odx is handed the table, so it includes odx's copy. It needs Linux.
"""

import sys
from pathlib import Path

from support.c_api import CApi
from support.shapes import Shape


def resident_bytes(field):
    lines = Path("/proc/self/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(field))


shape = Shape(*map(int, sys.argv[1:]))
table = shape.draw()
api = CApi(threads=2)
before = resident_bytes("VmRSS")
api.fit(table)
print((resident_bytes("VmHWM") - before) / (8 * shape.rows * shape.columns))
