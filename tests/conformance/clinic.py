"""Seeded tables that reach the parts of a stored model which the demo table does not."""

import random

DIAGNOSES = ["healthy", "anaemia", "renal"]
WARDS = ["Süd", "süd ", "Nord", "νεφρολογική", "ΝΕΦΡΟΛΟΓΙΚΉ", "nội tiết"]


def patient(number, chance):
    diagnosis = chance.choices(DIAGNOSES, [3, 1, 1])[0]
    return {
        "patient": f"P{number:04d}",
        "diagnosis": diagnosis,
        "site": chance.choice(["east", "west"]),
        "ward": chance.choice(WARDS),
        "smoker": chance.choice(["TRUE", "FALSE", "false"]),
        "hgb": chance.gauss(10 if diagnosis == "anaemia" else 14, 1),
        "creatinine": chance.lognormvariate(1 if diagnosis == "renal" else -0.1, 0.3),
    }


def visit(person, chance):
    """As typed by hand: decimal commas, units, limits, codes, stray words and gaps."""
    hgb = person["hgb"] + chance.gauss(0, 0.3)
    creatinine = person["creatinine"] * chance.lognormvariate(0, 0.1)
    cells = {
        "seen": f"{chance.randint(1, 28):02d}/{chance.randint(1, 12):02d}/2024",
        "hgb": f"{hgb:.1f}".replace(".", ","),
        "hct": f" {3 * hgb + chance.gauss(0, 1):.0f} %",
        "creatinine": "<0.6" if creatinine < 0.6 else f"{creatinine:.2f}",
        "urea": chance.choices([f"{20 * creatinine:.0f}", "999", "clotted"], [40, 2, 1])[0],
    }
    gaps = {name: chance.choice(["", "NA", "?"]) for name in cells if chance.random() < 0.08}
    return {**person, **cells, **gaps}


def columns(rows):
    return {name: [row[name] for row in rows] for name in rows[0]}


def visits(first, patients):
    """One to four rows for each patient."""
    chance = random.Random(first)
    people = [patient(first + i, chance) for i in range(patients)]
    return columns([visit(one, chance) for one in people for _ in range(chance.randint(1, 4))])


def panel(seed, rows, tests, steps):
    """Correlated whole numbers with gaps; `steps` is their standard deviation."""
    chance = random.Random(seed)

    def row(number):
        causes = [chance.gauss(0, 0.8) for _ in range(1 + tests // 8)]
        results = {
            f"test_{j}": round(steps * (10 + causes[j % len(causes)] + chance.gauss(0, 0.6)))
            for j in range(tests)
        }
        present = {name: None if chance.random() < 0.02 else x for name, x in results.items()}
        return {"patient": seed + number // 4, "diagnosis": "healthy", **present}

    return columns([row(number) for number in range(rows)])


def lab_records(first, patients):
    """Five visits of each patient, one row a visit; one patient in twenty has sepsis."""
    chance = random.Random(first)
    rows = []
    for number in range(first, first + patients):
        person = patient(number, chance)
        is_septic = number % 20 == 0
        for day in sorted(chance.sample(range(400), 5)):
            hgb = person["hgb"] + chance.gauss(0, 0.3)
            creatinine = person["creatinine"] * chance.lognormvariate(0, 0.1)
            rows.append(
                {
                    "patient": person["patient"],
                    "diagnosis": "sepsis" if is_septic else person["diagnosis"],
                    "day": day,
                    "hgb": round(hgb * (10 if chance.random() < 0.01 else 1), 1),
                    "hct": round(3 * hgb + chance.gauss(0, 1), 1),
                    "creatinine": None if chance.random() < 0.1 else round(creatinine, 2),
                    "culture": "POS" if is_septic or chance.random() < 0.01 else "NEG",
                }
            )
    return columns(rows)


def with_sex(records):
    """The same with each patient's sex, which is wrong at the third visit and then one in forty."""
    sexes = [(row // 5 % 2 == 0) != (row % 40 == 2) for row in range(len(records["day"]))]
    return {**records, "sex": ["female" if is_female else "male" for is_female in sexes]}


def as_lines(records):
    """The same, with one line for each result."""
    units = {"hgb": "g/dL", "hct": "%", "creatinine": "mg/dL", "culture": ""}
    return columns(
        [
            {
                **{name: records[name][row] for name in ("patient", "diagnosis", "day")},
                "test": test,
                "result": str(records[test][row]),
                "unit": unit,
            }
            for row in range(len(records["patient"]))
            for test, unit in units.items()
            if records[test][row] is not None
        ]
    )
