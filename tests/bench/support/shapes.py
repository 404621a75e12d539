"""Synthetic tables for the benchmarks, as CApi takes them."""

from dataclasses import dataclass

import numpy as np

ROLES = {
    "visits": {"id": "patient"},
    "groups": {"by": "ward"},
    "history": {"id": "patient", "time": "day"},
    "long": {"id": "patient", "time": "day", "names_from": "test", "values_from": "value"},
}
VISITS_A_PATIENT = 10


@dataclass(frozen=True)
class Shape:
    """A long table has a line for each of its `rows`, and `columns` tests."""

    rows: int
    columns: int
    kind: str = "clean"

    def __str__(self):
        if self.kind == "long":
            return f"{self.rows:,} lines of {self.columns} tests"
        return f"{self.rows:,} × {self.columns}, {self.kind}"

    def draw(self, rows=None, seed=1, outcome=False):
        """Skewed values that follow three hidden ones, as related lab results do.

        With history, another seed gives later visits of the same patients. `outcome` adds two
        outcomes: the class `outcome` and the measurement `amount`.
        """
        rows = rows or self.rows
        if self.kind == "long":
            visits = Shape(self.rows // self.columns, self.columns, "history")
            return as_lines(visits.draw(rows // self.columns, seed, outcome), self.columns)
        random = np.random.default_rng(seed)
        hidden = random.normal(size=(3, rows))
        table = {}
        if self.kind == "history":
            patient, visit = np.divmod(np.arange(rows), VISITS_A_PATIENT)
            levels = np.random.default_rng(0).normal(size=(patient[-1] + 1, 3)).T
            hidden = 0.9 * levels[:, patient] + 0.4 * hidden
            day = 30 * (visit + seed * VISITS_A_PATIENT) + random.integers(20, size=rows)
            table = {"patient": patient.astype(float), "day": day.astype(float)}
        for j, loading in enumerate(np.random.default_rng(0).normal(size=(self.columns, 3))):
            z = (loading @ hidden + 0.3 * random.normal(size=rows)) / np.linalg.norm(loading)
            table[f"x{j}"] = self.column(j, z, np.random.default_rng([seed, j]))
        if self.kind == "visits":
            table["patient"] = random.integers(self.rows // VISITS_A_PATIENT, size=rows).astype(
                float
            )
        if self.kind == "groups":
            table["ward"] = random.integers(self.rows // 50, size=rows, dtype=np.int32)
        if outcome:
            risk = hidden[0] + hidden[1] * hidden[2] + random.normal(size=rows)
            table["outcome"] = np.digitize(risk, [0, 2]).astype(np.int32)
            table["amount"] = (100 + 10 * risk).round(1)
        return table

    def column(self, j, z, random):
        if self.kind == "duplicates":
            return np.digitize(z, [0.8, 2]).astype(float)
        # The first column stays numeric, as the response of a regression.
        if self.kind == "categorical" and j > 0:
            return np.digitize(z, np.linspace(-1, 1, 1 + j % 6)).astype(np.int32)
        values = (10 * np.exp(0.3 * z)).round(3)
        if self.kind == "missing":
            values[random.random(len(z)) < 0.1] = np.nan
        return values

    @property
    def roles(self):
        return ROLES.get(self.kind, {})


def as_lines(visits, tests):
    results = np.column_stack([visits.pop(f"x{j}") for j in range(tests)])
    lines = {name: np.repeat(column, tests) for name, column in visits.items()}
    names = np.tile(np.arange(tests, dtype=np.int32), len(results))
    return {**lines, "test": names, "value": results.ravel()}


def first_rows(table, count):
    return {name: column[:count] for name, column in table.items()}
