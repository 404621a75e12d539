"""Lists the oddest rows of a CSV file and writes its report: the work of ./run demo.

usage: audit.py EXTENSION FILE.csv REPORT.html OPTIONS
"""

import csv
import json
import os
import signal
import sqlite3
import sys
import textwrap
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

SNIFFED_LINES = 100
REASON_WIDTH = 76


class Unreadable(Exception):
    """Says what to change in the file."""


def read_lines(path: Path) -> list[str]:
    advice = 'is not UTF-8 text. Save it again as "CSV UTF-8".'
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = file.readlines()
    except UnicodeDecodeError:
        raise Unreadable(f"The file {advice}") from None
    for number, line in enumerate(lines, 1):
        if "\0" in line:
            raise Unreadable(f"Line {number} {advice}")
    return lines


def separator_of(lines: list[str]) -> str:
    sample = "".join(islice(filter(str.strip, lines), SNIFFED_LINES))
    try:
        return csv.Sniffer().sniff(sample[: 1 << 16], ",;\t|").delimiter
    except csv.Error:
        return ","  # A single column has no separator to find.


def filled_records(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Each record that is not blank, after the number of its first line."""
    reader = csv.reader(lines, delimiter=separator_of(lines), skipinitialspace=True, strict=True)
    line = 1
    try:
        for fields in reader:
            if any(map(str.strip, fields)):
                yield line, fields
            line = reader.line_num + 1
    except csv.Error as error:
        raise Unreadable(f"Line {line} is not valid CSV ({error}). Check its quotes.") from None


def column_list(header: list[str]) -> str:
    """As SQL. A repeated name gets its position, as with the .import of sqlite3."""
    names: dict[str, str] = {}
    for position, name in enumerate(header, 1):
        while name.lower() in names:
            name += f"_{position}"
        names[name.lower()] = name
    return ", ".join('"' + name.replace('"', '""') + '" TEXT' for name in names.values())


def import_table(db: sqlite3.Connection, path: Path) -> None:
    records = filled_records(read_lines(path))
    first = next(records, None)
    if first is None:
        raise Unreadable("The file is empty.")
    header_line, header = first
    db.execute(f"CREATE TABLE patients ({column_list(header)})")
    insert = f"INSERT INTO patients VALUES ({', '.join('?' * len(header))})"
    for line, fields in records:
        if len(fields) != len(header):
            raise Unreadable(
                f"Line {line} has {len(fields)} field(s), but line {header_line}, read as the"
                f" header, has {len(header)}. Delete any title or note above or below the table,"
                " and put quotes round a value that holds the separator."
            )
        db.execute(insert, fields)


def print_table(rows: list[tuple[str, ...]]) -> None:
    """The first row is the heading. The last column is wrapped."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    widths[-1] = min(widths[-1], REASON_WIDTH)
    for *cells, last in [rows[0], tuple("-" * width for width in widths), *rows[1:]]:
        start = "".join(cell.ljust(width + 2) for cell, width in zip(cells, widths))
        print(start + f"\n{' ' * len(start)}".join(textwrap.wrap(last, REASON_WIDTH)))


def print_audit(db: sqlite3.Connection, options: str) -> None:
    (summary,) = db.execute("SELECT odx_fit('audit', 'patients', ?)", [options or None]).fetchone()
    fit = json.loads(summary)
    for note in fit["notes"]:
        print("Note:", note)
    print(f"\n{fit['rows']} rows: {fit['flagged']} flagged, {fit['not_judged']} not judged.")
    oddest = db.execute(
        """SELECT CAST(row AS TEXT), coalesce(id, ''), printf('%.1e', p_value), coalesce(reason, '')
           FROM odx_scores('audit') WHERE outlier ORDER BY p_value, score DESC LIMIT 10"""
    ).fetchall()
    if oddest:
        print_table([("row", "id", "p_value", "reason"), *oddest])


def write_report(db: sqlite3.Connection, table: Path, report: Path) -> None:
    options = json.dumps({"title": os.fsencode(table.name).decode(errors="replace")})
    (page,) = db.execute("SELECT odx_report('audit', NULL, ?)", [options]).fetchone()
    report.write_text(page, encoding="utf-8")
    print(f"\nThe report is at {report}")


def main(extension: str, table: str, report: str, options: str) -> None:
    # Python's own handler would wait for a long fit to end.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    db = sqlite3.connect(":memory:")
    db.enable_load_extension(True)
    try:
        db.load_extension(extension)
        import_table(db, Path(table))
        print_audit(db, options)
        write_report(db, Path(table), Path(report))
    except (Unreadable, sqlite3.Error, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
