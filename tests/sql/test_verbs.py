"""Each verb, end to end. Right answers are worked out by hand, or are the demo's planted errors."""

import json
import statistics

from support import PLAIN, SqlTest, make_table, normal_rows

CASES = {"id": "patient", "outcome": "label", "effect": "course", "k": 1, "features": ["x"]}


class Outliers(SqlTest):
    def test_findings_are_ranked_over_the_whole_table_and_can_be_reviewed(self):
        self.add_demo()
        self.fit("labs", "patients", id="patient")
        query = "SELECT row, kind, suggestion, key FROM odx_cells('labs', ?, ?)"
        found = self.rows(query, "patients", "{}")
        self.assertEqual(found, self.rows(query, None, "{}"))
        self.assertIn((42, "decimal", 4.7), [line[:3] for line in found])
        evidence = self.column("SELECT evidence FROM odx_cells('labs') WHERE kind <> 'extreme'")
        self.assertEqual(evidence, sorted(evidence, reverse=True))
        reviewed = json.dumps({"reviewed": [found[0][3]]})
        self.assertEqual(self.rows(query, "patients", reviewed), found[1:])

    def test_the_defaults_find_and_name_planted_errors_in_a_table_of_text(self):
        self.add_demo()
        summary = self.fit("labs", "patients", id="patient")
        self.assertIn("visit", " ".join(summary["notes"]))
        found = self.rows("SELECT row, id, feature FROM odx_scores('labs') WHERE outlier")
        self.assertLessEqual({(42, "P0042", "potassium"), (203, "P0203", "age")}, set(found))
        roles = dict(self.rows("SELECT name, role FROM odx_columns('labs')"))
        self.assertEqual(
            [roles[name] for name in ("patient", "visit", "age", "sex")],
            ["id", "ignored", "numeric", "categorical"],
        )

    def test_a_value_outside_its_limits_is_flagged(self):
        self.add_demo()
        self.fit("labs", "patients", method="knn", limits={"potassium": [None, 15]})
        found = self.rows("SELECT row, feature FROM odx_scores('labs') WHERE p_value = 0")
        self.assertIn((42, "potassium"), found)
        [(reason,)] = self.rows("SELECT reason FROM odx_scores('labs') WHERE row = 42")
        self.assertIn("above its limit of 15", reason)

    def test_an_error_in_either_of_two_numbers_in_a_cell_is_named(self):
        rows = [
            (f"{125 + 14 * x:.0f}/{78 + 9 * y:.0f}", z) for _, x, y, z in normal_rows(200, 1, 3)
        ]
        make_table(self.db, "vitals", "bp, z", [("1200/80", 0), *rows])
        self.fit("m", "vitals")
        query = "SELECT outlier, feature FROM odx_scores('m') WHERE row = 1"
        self.assertEqual(self.rows(query), [(1, "bp (1st number)")])
        make_table(self.db, "july", "z, bp", [(0, "124/79"), (0, "124 / 790")])
        query = "SELECT row, feature FROM odx_scores('m', 'july') WHERE outlier"
        self.assertEqual(self.rows(query), [(2, "bp (2nd number)")])

    def test_a_stray_word_is_noted_on_its_row(self):
        self.add_demo()
        self.fit("labs", "patients", id="patient")
        self.db.execute("UPDATE patients SET sodium = 'haemolysed' WHERE rowid = 9")
        query = "SELECT row FROM odx_scores('labs', 'patients') WHERE note LIKE '%sodium%'"
        self.assertEqual(self.column(query), [9])
        self.assertIn("sodium", self.json("SELECT odx_explain('labs', 9)")["note"])

    def test_explanations_come_largest_first(self):
        self.add_points()
        query = (
            "SELECT feature, value, expected, contribution FROM odx_explanations('m') WHERE row = 5"
        )
        self.assertEqual(self.rows(query), [("y", 10, 0, 10), ("x", 3, 3, 0)])

    def test_neighbours_are_listed_with_their_rowids(self):
        self.add_points()
        query = """SELECT rank, neighbour_row, neighbour_id, distance
                   FROM odx_neighbours('m', NULL, '{"k": 3}') WHERE id = 'A'"""
        self.assertEqual(self.rows(query), [(1, 2, "B", 1), (2, 3, "C", 2), (3, 4, "D", 3)])

    def test_check_names_a_column_that_went_missing(self):
        make_table(self.db, "june", "patient, x, y", normal_rows(300, seed=1))
        self.fit("m", "june")
        self.db.execute("CREATE VIEW july AS SELECT x, NULL AS y FROM june")
        self.assertEqual(self.column("SELECT name FROM odx_check('m', 'june')"), [])
        self.assertEqual(self.column("SELECT name FROM odx_check('m', 'july')"), ["y"])

    def test_flags_are_evaluated_against_a_column_that_the_model_ignores(self):
        rows = [(x, y, 0) for _, x, y in normal_rows(98, seed=1)] + [(50, 0, 1), (0, 50, 1)]
        make_table(self.db, "known", "x, y, wrong", rows)
        self.fit("m", "known", PLAIN, contamination=0.02)
        query = "SELECT tp, fp, tn, fn FROM odx_evaluate('m', 'known', '{\"truth\": \"wrong\"}')"
        self.assertIn((2, 0, 98, 0), self.rows(query))

    def test_the_page_shows_the_chosen_row_and_no_other_patient(self):
        self.add_demo()
        self.db.execute("UPDATE patients SET rowid = rowid + 70000")
        self.fit("labs", "patients", id="patient")
        for table in (None, "patients"):
            page = self.value("SELECT odx_report('labs', ?, '{\"rows\": [70042]}')", table)
            found = [text in page for text in ("P0042", "70042", "P0041", "P0043", "P0203")]
            self.assertEqual(found, [True, True, False, False, False])
        self.assertTrue("70203" in self.value("SELECT odx_report('labs')"))


class Cases(SqlTest):
    def setUp(self):
        super().setUp()
        low = [(f"L{i}", i, "low", "home") for i in range(10)]
        high = [(f"H{i}", 20 + i, "high", "ward") for i in range(10)]
        make_table(self.db, "past", "patient, x, label, course", low + high)
        make_table(
            self.db, "confirmed", "patient, x, label", [("N1", 14, "middle"), ("N2", 15, "middle")]
        )
        self.fit("cases", "past", CASES)

    def best(self, x):
        return self.json("SELECT odx_cbr_classify('cases', json_object('x', ?))", x)["best"]

    def test_the_nearest_case_is_proposed_and_a_far_row_is_declined(self):
        make_table(self.db, "today", "x", [(3.2,), (24.9,), (9000,), (None,)])
        expected = [
            ("low", "ok"),
            ("high", "ok"),
            (None, "no_precedent"),
            (None, "insufficient_data"),
        ]
        self.assertEqual(
            self.rows("SELECT class, status FROM odx_cbr_classes('cases', 'today')"), expected
        )
        answers = self.column("SELECT odx_cbr_classify('cases', 'today', rowid) FROM today")
        self.assertEqual([(a["class"], a["status"]) for a in map(json.loads, answers)], expected)

    def test_precedents_come_with_outcome_and_effect(self):
        query = """SELECT neighbour_row, neighbour_id, outcome, effect
                   FROM odx_neighbours('cases', json_object('x', 21.1))"""
        self.assertEqual(self.rows(query), [(12, "H1", "high", "ward")])

    def test_further_columns_are_in_odx_more(self):
        query = "SELECT odx_more FROM odx_cbr_classes('cases', '{\"x\": 2.1}', '{\"votes\": true}')"
        self.assertEqual(self.json(query)["cases_low"], 1)

    def test_retain_brings_a_new_label_once(self):
        self.assertEqual(self.best(14.2), "low")
        for _ in range(2):
            summary = self.json("SELECT odx_cbr_retain('cases', 'confirmed')")
            self.assertEqual((summary["rows"], summary["retained"]), (22, 2))
        self.assertEqual(self.best(14.2), "middle")

    def test_retain_takes_chosen_rowids_or_json(self):
        self.value("SELECT odx_cbr_retain('cases', 'confirmed', '{\"rows\": [2]}')")
        self.value(
            "SELECT odx_cbr_retain('cases', json_object('patient', 'J', 'x', 40, 'label', 'top'))"
        )
        self.assertEqual(self.column("SELECT id FROM odx_scores('cases')")[20:], ["N2", "J"])

    def test_a_case_from_another_table_is_not_given_a_strangers_rowid(self):
        self.value("SELECT odx_cbr_retain('cases', 'confirmed')")
        self.assertEqual(
            self.column("SELECT row FROM odx_scores('cases')"), [*range(1, 21), None, None]
        )
        self.assertEqual(self.column("SELECT id FROM odx_scores('cases') WHERE row = 1"), ["L0"])

    def test_retained_cases_are_overwritten_only_on_request(self):
        self.value("SELECT odx_cbr_retain('cases', 'confirmed')")
        self.fit("other", "past", CASES)
        for call in [
            "odx_fit('cases', 'past')",
            "odx_import('cases', odx_export('other'))",
            "odx_cbr_prune('other', 'cases', '{\"size\": 10}')",
        ]:
            self.refuses("2 retained cases.*replace", f"SELECT {call}")
        self.assertEqual(self.best(14.2), "middle")
        self.assertEqual(self.fit("cases", "past", CASES, replace=True)["retained"], 0)

    def test_a_failed_retain_changes_nothing(self):
        before = self.value("SELECT odx_export('cases')")
        self.db.execute("UPDATE confirmed SET x = 9e999 WHERE rowid = 2")
        self.refuses("row 2", "SELECT odx_cbr_retain('cases', 'confirmed')")
        self.assertEqual(self.value("SELECT odx_export('cases')"), before)

    def test_prune_writes_to_a_new_name_and_keeps_rowids(self):
        self.value("SELECT odx_cbr_prune('cases', 'small', '{\"size\": 10}')")
        query = "SELECT model, model_rows FROM odx_models"
        self.assertEqual(self.rows(query), [("cases", 20), ("small", 10)])
        query = "SELECT count(*) FROM odx_scores('small') JOIN past ON rowid = row AND patient = id"
        self.assertEqual(self.value(query), 10)
        self.refuses("new name", "SELECT odx_cbr_prune('cases', 'cases', '{\"size\": 10}')")

    def test_evaluation_counts_by_class(self):
        query = "SELECT class, tp, fp, tn, fn FROM odx_evaluate('cases', ?) WHERE class = 'low'"
        self.assertEqual(self.rows(query, None), [("low", 10, 0, 10, 0)])
        make_table(self.db, "later", "x, label", [(1, "low"), (22, "low"), (23, "high")])
        self.assertEqual(self.rows(query, "later"), [("low", 1, 0, 1, 1)])

    def test_competence_follows_smyth_and_keane(self):
        make_table(self.db, "line", "x, label", [(x, "a") for x in (0, 1, 2, 3, 4, 10, 20, 21)])
        self.fit("line", "line", outcome="label", features=["x"], scale="none", radius=1)
        categories = (
            "auxiliary spanning spanning spanning auxiliary pivotal support support".split()
        )
        query = "SELECT row, category FROM odx_cbr_competence('line')"
        self.assertEqual(self.rows(query), list(enumerate(categories, 1)))

    def test_uses_count_past_queries_and_rows_stay_the_cases(self):
        make_table(self.db, "asked", "x", [(21.1,), (20.9,)])
        query = "SELECT row, id, uses FROM odx_cbr_competence('cases', 'asked') WHERE uses > 0"
        self.assertEqual(self.rows(query), [(12, "H1", 2)])


class Influence(SqlTest):
    OPTIONS = {"response": "y", "features": ["x"], "id": "patient"}

    def setUp(self):
        super().setUp()
        self.pairs = [
            (f"P{i}", x, 2 * x + e / 10) for i, (_, x, e) in enumerate(normal_rows(30, 4))
        ]
        self.pairs[7] = ("wrong", 3, -9)
        make_table(self.db, "pairs", "patient, x, y", [("gap", None, 1)] + self.pairs)
        self.db.execute("UPDATE pairs SET rowid = rowid + 70000")

    def test_residuals_equal_pythons_regression_and_stay_with_their_rows(self):
        _, xs, ys = zip(*self.pairs)
        line = statistics.linear_regression(xs, ys)
        query = "SELECT row, residual, outlier FROM odx_influence('pairs', ?)"
        gap, *found = self.rows(query, json.dumps(self.OPTIONS))
        self.assertEqual(gap, (70001, None, None))
        for (_, residual, _), x, y in zip(found, xs, ys):
            self.assertAlmostEqual(residual, y - line.intercept - line.slope * x, places=10)
        self.assertEqual([row for row, _, outlier in found if outlier], [70009])

    def test_the_note_of_the_call_is_on_its_rows(self):
        query = "SELECT DISTINCT note FROM odx_influence('pairs', ?)"
        self.assertIn("1 row", self.value(query, json.dumps(self.OPTIONS)))

    def test_the_page_names_the_influential_row_by_its_rowid(self):
        options = json.dumps({**self.OPTIONS, "title": "Pairs of July"})
        page = self.value("SELECT odx_influence_report('pairs', ?)", options)
        self.assertEqual([text in page for text in ("70009", "Pairs of July")], [True, True])
