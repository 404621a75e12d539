"""Writes the demo's table of visits: python3 demo/make_visits.py > demo/visits.csv

With --long, it writes the same visits' tests with one line for each result, which is demo/labs.csv.
Every patient is synthetic. Weights are in kg.
"""

import csv
import datetime
import math
import random
import sys

Row = dict[str, str]

PATIENTS = 80
VISITS = 6
FIRST_VISIT = datetime.date(2024, 1, 2)
UNITS = {
    "hgb": "g/dL",
    "hct": "%",
    "mcv": "fL",
    "sodium": "mmol/L",
    "potassium": "mmol/L",
    "creatinine": "mg/dL",
}


def make_visits(number: int, rng: random.Random) -> list[Row]:
    male = rng.random() < 0.5
    weight = (83 if male else 69) * rng.lognormvariate(0, 0.16)
    renal = rng.gauss(0.6, 0.2) if rng.random() < 0.15 else rng.gauss(0, 0.13)
    hgb = rng.gauss(14.8 if male else 13.3, 1.0) - renal
    mcv = rng.gauss(90, 4.5)
    sodium = rng.gauss(140, 1.5)
    date = FIRST_VISIT + datetime.timedelta(days=rng.randrange(60))
    visits = []
    for _ in range(VISITS):
        measured_hgb = rng.gauss(hgb, 0.25)
        creatinine = (0.98 if male else 0.76) * rng.lognormvariate(renal, 0.05)
        visits.append(
            {
                "patient": f"P{number:03d}",
                "date": date.isoformat(),
                "sex": "male" if male else "female",
                "weight": f"{rng.gauss(weight, 0.4):.1f}",
                "hgb": f"{measured_hgb:.1f}",
                "hct": f"{rng.gauss(2.9 * measured_hgb + 1.2, 0.6):.1f}",
                "mcv": f"{rng.gauss(mcv, 0.8):.0f}",
                "sodium": f"{rng.gauss(sodium, 1.5):.0f}",
                "potassium": f"{rng.gauss(4.2 + 0.8 * renal, 0.25):.1f}",
                "creatinine": f"{creatinine:.2f}",
            }
        )
        gap = rng.choice([14, 28, 28, 56])
        date += datetime.timedelta(days=gap)
        weight += rng.gauss(0, 0.12 * math.sqrt(gap))
        hgb += rng.gauss(0, 0.03 * math.sqrt(gap))
        renal += rng.gauss(0, 0.005 * math.sqrt(gap))
    return visits


def plant_errors(patients: list[list[Row]]) -> None:
    """The errors of data entry that the demo should find."""
    # Two swapped digits make a weight that many other patients have.
    visit = next(own[2] for own in patients if own[2]["weight"].startswith("86"))
    visit["weight"] = "68" + visit["weight"][2:]
    # A lost decimal point.
    patients[41][3]["potassium"] = patients[41][3]["potassium"].replace(".", "")
    # Another patient's blood, from a mislabelled tube.
    for test in UNITS:
        patients[59][3][test] = patients[60][3][test]


def results_of(visit: Row) -> list[Row]:
    shared = {"patient": visit["patient"], "date": visit["date"]}
    return [
        shared | {"test": test, "result": visit[test], "unit": unit} for test, unit in UNITS.items()
    ]


def main() -> None:
    rng = random.Random(1)
    patients = [make_visits(number, rng) for number in range(1, PATIENTS + 1)]
    plant_errors(patients)
    rows = [visit for visits in patients for visit in visits]
    if sys.argv[1:] == ["--long"]:
        rows = [line for visit in rows for line in results_of(visit)]
    writer = csv.DictWriter(sys.stdout, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)


if __name__ == "__main__":
    main()
