"""Times the R package beside the C API.

Usage: r.py DATA_DIR [ROWS]. The tables are made here, so DATA_DIR is not read. Figures are CPU
seconds on one thread: the best of three runs, or of as many as begin within half a second.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from sql import FITS, NAMES, lab_tables, timed
from support.c_api import CApi

VERBS = ["odx_score", "odx_explain", "odx_neighbours"]
R_SCRIPT = Path(__file__).parent / "support" / "time_verbs.R"


def in_c(past, july, options):
    api = CApi()
    models = []
    times = {"odx_fit": timed(lambda: models.append(api.fit(past, **options)))}
    model = models[-1]
    for verb in VERBS:
        times[f"{verb}, new rows"] = timed(lambda: api.verb(verb, model, july))
        times[f"{verb}, training rows"] = timed(lambda: api.verb(verb, model, None))
    return times


def in_r(past, july, options):
    with tempfile.NamedTemporaryFile() as cells:
        for column in [*past.values(), *july.values()]:
            column.tofile(cells)
        cells.flush()
        command = ["Rscript", R_SCRIPT, cells.name, str(len(NAMES)), options, *VERBS]
        return json.loads(subprocess.check_output(command))


def main():
    past, july = lab_tables(sys.argv)
    print("| Method | Work | R | C | R / C |\n|---|---|---|---|---|")
    one_row = {}
    for label, options in FITS.items():
        r_times = in_r(past, july, json.dumps({**options, "threads": 1}))
        one_row[label] = r_times["one row"]
        for work, c in in_c(past, july, options).items():
            r = r_times[work]
            print(f"| {label} | {work} | {r:.3f} | {c:.3f} | {r / c:.2f} |", flush=True)
    print()
    for label, each in one_row.items():
        print(f"odx_score of one new row from R, {label}: {each * 1e6:.0f} microseconds")


if __name__ == "__main__":
    main()
