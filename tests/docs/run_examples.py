"""Runs the examples of README.md and the pages under docs/, and reports in TAP.

The blocks of one language on one page run in order as one session, in a scratch folder that holds
patients.csv, demo/ and build/. With --compare, each line of a text block that directly follows an
example must also be in the session's output, unless it has an ellipsis. A block whose fence has a
second word, as in "r spark", joins its session only with --also spark.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^( *)```([\w ]*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
LIBRARIES = Path(os.environ.get("ODX_EXTENSION", ROOT / "build/odx.so")).resolve().parent
COMMANDS = {
    "r": "Rscript --vanilla example.r",
    "sql": "sqlite3 -bail -batch -init /dev/null < example.sql",
    "c": 'cc -std=c99 -Wall -Werror example.c -I"$ODX_INCLUDE" -Lbuild -lodx -lm && ./a.out',
    "python": '"$ODX_PYTHON" example.python',
}


def sessions(page, also):
    """For each language on the page: its code, and the output that the page shows for it."""
    text = page.read_text(encoding="utf-8")
    found = {}
    language, end = None, 0
    for block in BLOCK.finditer(text):
        body = textwrap.dedent(block[3])
        kind = block[2].removesuffix(f" {also}")
        if kind in COMMANDS:
            found.setdefault(kind, {"code": "", "shown": ""})["code"] += body
        elif kind == "text" and language in COMMANDS and not text[end : block.start()].strip():
            found[language]["shown"] += body
        language, end = kind, block.end()
    return found


def run_session(language, code):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shutil.copy(ROOT / "demo/patients.csv", folder)
        Path(folder, "demo").symlink_to(ROOT / "demo")
        (folder / "build").mkdir()
        for library in [*LIBRARIES.glob("*odx.so*"), *LIBRARIES.glob("*odx.dll")]:
            (folder / "build" / library.name).symlink_to(library)
        (folder / f"example.{language}").write_text(code, encoding="utf-8")
        settings = {
            "LC_ALL": "C.UTF-8",
            "LD_LIBRARY_PATH": str(folder / "build"),
            "ODX_INCLUDE": str(ROOT / "include"),
            "ODX_PYTHON": sys.executable,
        }
        return subprocess.run(
            COMMANDS[language],
            shell=True,
            cwd=folder,
            env=os.environ | settings,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )


def stale_lines(shown, output):
    printed = " ".join(output.split())
    lines = [line for line in shown.splitlines() if "..." not in line and "…" not in line]
    return [line for line in lines if " ".join(line.split()) not in printed]


def fault_of(language, session, compare):
    result = run_session(language, session["code"])
    if result.returncode != 0:
        return result.stdout or f"exit status {result.returncode}"
    stale = stale_lines(session["shown"], result.stdout) if compare else []
    return "\n".join(["The page shows:", *stale, "The output:", result.stdout]) if stale else ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compare", action="store_true")
    parser.add_argument("--also", default="")
    parser.add_argument("--language", choices=COMMANDS)
    parser.add_argument("pages", nargs="*", type=Path)
    arguments = parser.parse_args()
    faults = []
    for page in arguments.pages or [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/**/*.md"))]:
        for language, session in sessions(page, arguments.also).items():
            if arguments.language not in (None, language):
                continue
            faults.append(fault_of(language, session, arguments.compare))
            print("not ok" if faults[-1] else "ok", len(faults), f"- {page.name}, {language}")
            if faults[-1]:
                print(textwrap.indent(faults[-1], "# "))
    return 1 if any(faults) or not faults else 0


if __name__ == "__main__":
    sys.exit(main())
