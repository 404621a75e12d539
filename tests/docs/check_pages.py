"""Holds the manual's reference pages against what the verbs of $ODX_LIBRARY declare, and follows
every link between pages. Reports in TAP."""

import ctypes
import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
FENCED = re.compile(r"^ *```.*?^ *```$", re.MULTILINE | re.DOTALL)
# The bindings read these options, so no verb declares them.
UNDECLARED_SECTION = "Options of one interface"
# The result columns that results.md gives once, ahead of its sections.
COMMON_SECTION = "Results"


class Declared(NamedTuple):
    verb: str
    part: str
    name: str
    default: str


class Entry(NamedTuple):
    """One name in the first column of a table, with that row's cells by their headings."""

    section: str
    name: str
    cells: dict[str, str]


def declarations() -> list[Declared]:
    odx = ctypes.CDLL(os.environ.get("ODX_LIBRARY", str(ROOT / "build/libodx.so")))
    odx.odx_context_new.restype = ctypes.c_void_p
    odx.odx_table_row_count.restype = odx.odx_table_find.restype = ctypes.c_size_t
    odx.odx_table_text.restype = ctypes.c_char_p
    odx.odx_table_text.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t]
    table = ctypes.c_void_p()
    if odx.odx_verbs(ctypes.c_void_p(odx.odx_context_new()), ctypes.byref(table)) != 0:
        raise RuntimeError("odx_verbs failed")
    columns = [odx.odx_table_find(table, name.encode()) for name in Declared._fields]
    return [
        Declared(*((odx.odx_table_text(table, column, row) or b"").decode() for column in columns))
        for row in range(odx.odx_table_row_count(table))
    ]


def prose(page: Path) -> str:
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def quoted(text: str) -> list[str]:
    return re.findall(r"`([^`]+)`", text)


def entries(page: Path) -> Iterator[Entry]:
    section = ""
    headings: list[str] = []
    for line in prose(page).splitlines():
        if re.match("##? ", line):
            section = line.lstrip("# ").strip("`")
        cells = [cell.strip() for cell in line.split("|")[1:-1]] if line.startswith("|") else []
        if not cells or not headings:
            headings = cells
            continue
        for name in quoted(cells[0]):
            yield Entry(section, re.sub("<.*>", "*", name), dict(zip(headings, cells)))


def verbs_of(entry: Entry, verbs: set[str]) -> set[str]:
    named = entry.cells.get("Functions")
    if named is None:
        return {entry.section}
    return verbs - set(quoted(named)) if named.startswith("all but") else set(quoted(named))


def gives_default(entry: Entry, default: str) -> bool:
    value = json.loads(default)
    words = [
        part if isinstance(part, str) else json.dumps(part)
        for part in (value if isinstance(value, list) else [value])
    ]
    return set(words) <= set(re.findall(r"\w+(?:\.\d+)?", entry.cells["Default"]))


def option_faults(declared: list[Declared]) -> Iterator[str]:
    verbs = {line.verb for line in declared}
    listed: dict[tuple[str, str], list[Entry]] = {}
    for entry in entries(ROOT / "docs/options.md"):
        if entry.section != UNDECLARED_SECTION:
            for verb in verbs_of(entry, verbs):
                listed.setdefault((verb, entry.name), []).append(entry)
    for verb, part, name, default in declared:
        if part != "option":
            continue
        found = listed.pop((verb, name), [])
        if not found:
            yield f"it lacks {name} of {verb}"
        elif default and not any(gives_default(entry, default) for entry in found):
            yield f"the default of {name} in {verb} is {default}"
    for verb, name in listed:
        yield f"{verb} has no option {name}"


def column_faults(declared: list[Declared]) -> Iterator[str]:
    listed = {(entry.section, entry.name) for entry in entries(ROOT / "docs/results.md")}
    columns = {(line.verb, line.name) for line in declared if line.part == "column"}
    for verb, name in sorted(columns - listed):
        if (COMMON_SECTION, name) not in listed:
            yield f"it lacks {name} of {verb}"
    for section, name in sorted(listed - columns):
        if section.startswith("odx_"):
            yield f"{section} has no column {name}"


def anchors(page: Path) -> list[str]:
    headings = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def link_faults() -> Iterator[str]:
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                yield f"{page.relative_to(ROOT)}: {link} leads nowhere"


def main() -> int:
    declared = declarations()
    checks = {
        "options.md has the declared options and defaults": list(option_faults(declared)),
        "results.md has the declared columns": list(column_faults(declared)),
        "every link leads to a file and a heading": list(link_faults()),
    }
    for number, (name, faults) in enumerate(checks.items(), 1):
        print("not ok" if faults else "ok", number, "-", name)
        for fault in faults:
            print("#", fault)
    return 1 if any(checks.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
