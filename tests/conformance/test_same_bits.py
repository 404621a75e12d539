"""Every case gives the same bits through R and through SQL as through the C API."""

import unittest

import through_c
import through_r
import through_sql
from cases import CASES, MODEL_VERBS
from tables import TABLES


def exact(cell):
    """A form in which 0.0 and -0.0 differ, and in which TRUE is SQL's 1."""
    if isinstance(cell, float):
        return cell.hex()
    return int(cell) if isinstance(cell, bool) else cell


class SameBits(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.expected = through_c.run(CASES, TABLES)

    def compare(self, results, ignored=lambda steps: ()):
        """`ignored` names the columns that may differ in the last of the steps so far."""
        for case, steps in CASES.items():
            for i, step in enumerate(steps):
                expected, found = self.expected[case][i], results[case][i]
                for name in expected.keys() - ignored(steps[: i + 1]):
                    with self.subTest(case=case, step=step, column=name):
                        self.assertEqual(len(found[name]), len(expected[name]))
                        for row, (cell, wanted) in enumerate(zip(found[name], expected[name]), 1):
                            self.assertEqual(exact(cell), exact(wanted), f"row {row}")

    def test_every_verb_has_rows_to_compare(self):
        answered = {
            step[0]
            for case, steps in CASES.items()
            for step, result in zip(steps, self.expected[case])
            if any(result.values())
        }
        asked = {step[0] for steps in CASES.values() for step in steps}
        self.assertEqual(answered, asked - set(MODEL_VERBS))

    def test_r_gives_the_bits_of_c(self):
        self.compare(through_r.run(CASES, TABLES))

    def test_sql_gives_the_bits_of_c(self):
        def rowids_that_are_not_positions(steps):
            is_changed = any(verb in ("cbr_retain", "cbr_prune") for verb, _, _ in steps)
            return ["row"] if is_changed and steps[-1][1] is None else []

        self.compare(through_sql.run(CASES, TABLES), rowids_that_are_not_positions)
