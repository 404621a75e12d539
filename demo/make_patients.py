"""Writes the demo table: python3 demo/make_patients.py > demo/patients.csv

Every patient is synthetic. Units: kg, g/dL (hgb), % (hct, hba1c), mmol/L (sodium, potassium)
and mg/dL (creatinine, urea, glucose).
"""

import csv
import datetime
import math
import random
import sys

Row = dict[str, str]

PATIENTS = 400
FIRST_VISIT = datetime.date(2024, 1, 2)
SHARES = {"healthy": 0.55, "diabetes": 0.18, "anaemia": 0.14, "kidney disease": 0.13}
MEAN_AGE = {"healthy": 48, "diabetes": 60, "anaemia": 52, "kidney disease": 68}
MEAN_HBA1C = {"healthy": 5.3, "diabetes": 7.7, "anaemia": 5.3, "kidney disease": 5.7}
HGB_DEFICIT = {"healthy": 0.0, "diabetes": 0.2, "anaemia": 3.4, "kidney disease": 1.4}
SOMETIMES_MISSING = {"weight": 0.02, "urea": 0.03, "glucose": 0.01, "hba1c": 0.04}

# The errors of data entry that the demo should find, by row number from 1.
PLANTED: dict[int, Row] = {
    42: {"potassium": "47"},  # a lost decimal point
    117: {"hgb": "15.6", "hct": "31.2"},  # each is ordinary, but not beside the other
    203: {"age": "455"},  # a key struck twice
    288: {"creatinine": "88"},  # in micromoles a litre
    351: {"weight": "7.4"},  # a slipped decimal point
}


def make_patient(number: int, rng: random.Random) -> Row:
    diagnosis = rng.choices(list(SHARES), list(SHARES.values()))[0]
    male = rng.random() < (0.3 if diagnosis == "anaemia" else 0.5)
    age = min(94.0, max(18.0, rng.gauss(MEAN_AGE[diagnosis], 13)))
    weight = (83 if male else 69) * rng.lognormvariate(0.1 * (diagnosis == "diabetes"), 0.14)
    # The log of creatinine over its normal level: it drives urea, potassium and haemoglobin too.
    renal = rng.gauss(0.75, 0.25) if diagnosis == "kidney disease" else rng.gauss(0, 0.12)
    creatinine = (0.98 if male else 0.76) * math.exp(renal + 0.002 * (age - 50))
    hgb = rng.gauss(15.0 if male else 13.5, 0.85) - HGB_DEFICIT[diagnosis] - 0.6 * renal
    hba1c = MEAN_HBA1C[diagnosis] * rng.lognormvariate(0, 0.12 if diagnosis == "diabetes" else 0.05)
    glucose = (28.7 * hba1c - 58) * rng.lognormvariate(0, 0.08)
    admitted = rng.random() < (0.03 if diagnosis == "healthy" else 0.15 + 0.3 * renal)
    visit = FIRST_VISIT + datetime.timedelta(days=rng.randrange(180))
    return {
        "patient": f"P{number:04d}",
        "visit": visit.isoformat(),
        "age": f"{age:.0f}",
        "sex": "male" if male else "female",
        "weight": f"{weight:.1f}",
        "hgb": f"{hgb:.1f}",
        "hct": f"{rng.gauss(2.9 * hgb + 1.2, 0.8):.1f}",
        "sodium": f"{rng.gauss(140 - 0.016 * (glucose - 100), 2.2):.0f}",
        "potassium": f"{rng.gauss(4.2 + 0.8 * renal, 0.3):.1f}",
        "creatinine": f"{creatinine:.2f}",
        "urea": f"{32 * creatinine * rng.lognormvariate(0, 0.15):.0f}",
        "glucose": f"{glucose:.0f}",
        "hba1c": f"{hba1c:.1f}",
        "diagnosis": diagnosis,
        "course": "admitted" if admitted else "stable",
    }


def main() -> None:
    rng = random.Random(1)
    rows = [make_patient(number, rng) for number in range(1, PATIENTS + 1)]
    for number, row in enumerate(rows, start=1):
        for column, share in SOMETIMES_MISSING.items():
            if rng.random() < share:
                row[column] = ""
        row.update(PLANTED.get(number, {}))
    writer = csv.DictWriter(sys.stdout, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)


if __name__ == "__main__":
    main()
