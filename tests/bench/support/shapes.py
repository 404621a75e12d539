"""Synthetic tables for the benchmarks, as CApi takes them."""

from dataclasses import dataclass

import numpy as np

ROLES = {"visits": {"id": "patient"}, "groups": {"by": "ward"}}


@dataclass(frozen=True)
class Shape:
    rows: int
    columns: int
    kind: str = "clean"

    def __str__(self):
        return f"{self.rows:,} × {self.columns}, {self.kind}"

    def draw(self, rows=None, seed=1, outcome=False):
        """Skewed values that follow three hidden ones, as related lab results do."""
        rows = rows or self.rows
        random = np.random.default_rng(seed)
        hidden = random.normal(size=(3, rows))
        table = {}
        for j, loading in enumerate(np.random.default_rng(0).normal(size=(self.columns, 3))):
            z = (loading @ hidden + 0.3 * random.normal(size=rows)) / np.linalg.norm(loading)
            table[f"x{j}"] = self.column(j, z, np.random.default_rng([seed, j]))
        if self.kind == "visits":
            table["patient"] = random.integers(self.rows // 10, size=rows).astype(float)
        if self.kind == "groups":
            table["ward"] = random.integers(self.rows // 50, size=rows, dtype=np.int32)
        if outcome:
            risk = hidden[0] + hidden[1] * hidden[2] + random.normal(size=rows)
            table["outcome"] = np.digitize(risk, [0, 2]).astype(np.int32)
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


def first_rows(table, count):
    return {name: column[:count] for name, column in table.items()}
