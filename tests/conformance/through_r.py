"""Runs cases through the installed R package. Doubles travel in hexadecimal, which is exact."""

import json
import subprocess
from pathlib import Path


def packed(cells):
    if any(isinstance(cell, float) for cell in cells):
        return {"doubles": [None if cell is None else cell.hex() for cell in cells]}
    return {"cells": cells}


def unpacked(column):
    if "doubles" in column:
        return [None if cell is None else float.fromhex(cell) for cell in column["doubles"]]
    return column["cells"]


def each_column(convert, table):
    return {name: convert(column) for name, column in dict(table).items()}


def run(cases, tables):
    tables = {name: each_column(packed, table) for name, table in tables.items()}
    output = subprocess.run(
        ["Rscript", Path(__file__).with_suffix(".R")],
        input=json.dumps({"tables": tables, "cases": cases}),
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
    ).stdout
    return {
        name: [each_column(unpacked, result) for result in results]
        for name, results in json.loads(output).items()
    }
