"""The tables of the suite, all made from the demo table. Each maps a column's name to its cells."""

import csv
from pathlib import Path

DEMO = Path(__file__).parents[2] / "demo" / "patients.csv"
WHOLE = ["age"]
REAL = ["weight", "hgb", "hct", "sodium", "potassium", "creatinine", "urea", "glucose", "hba1c"]


def as_text(begin, end):
    """As sqlite3's .import leaves a file: every cell is text, and a missing one is empty."""
    with DEMO.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))[begin:end]
    return {name: [row[name] for row in rows] for name in rows[0]}


def as_typed(begin, end):
    """As a reader that knows numbers leaves it."""
    parsers = {**dict.fromkeys(WHOLE, int), **dict.fromkeys(REAL, float)}
    return {
        name: [parsers.get(name, str)(cell) if cell else None for cell in cells]
        for name, cells in as_text(begin, end).items()
    }


def as_typed_by_hand(begin, end):
    """With decimal commas, stray words, padding, odd names, repeat visits and a blank row."""
    table = as_text(begin, end)

    def change(name, every, rewrite):
        table[name][::every] = map(rewrite, table[name][::every])

    change("hgb", 1, lambda cell: cell.replace(".", ","))
    change("sodium", 7, lambda cell: f"\t{cell} ")
    change("urea", 11, lambda cell: "?")
    change("creatinine", 37, lambda cell: "<0.5")
    change("glucose", 59, lambda cell: "haemolysed")
    change("sex", 5, str.title)
    change("hba1c", 13, lambda cell: "0")
    table["patient"] = [f"{(begin + row) // 2:04d}" for row in range(end - begin)]
    table['größe "kg"'] = table.pop("weight")
    for cells in table.values():
        cells[20] = ""
    return table


def with_new_units(table):
    return {**table, "glucose": [cell and 18 * cell for cell in table["glucose"]]}


TABLES = {
    "past": as_typed(0, 300),
    "july": as_typed(300, 400),
    "july_in_new_units": with_new_units(as_typed(300, 400)),
    "past_as_text": as_text(0, 300),
    "july_as_text": as_text(300, 400),
    "messy_past": as_typed_by_hand(0, 240),
    "messy_july": as_typed_by_hand(240, 320),
}
