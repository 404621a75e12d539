"""A rowid means the row that has it now."""

import json

from support import PLAIN, SqlTest, make_table, normal_rows


class Rowids(SqlTest):
    def setUp(self):
        self.use_file()
        self.add_points()

    def stored_rowids(self):
        return self.column("SELECT row FROM odx_scores('m')")

    def renumber(self):
        """Leaves A, C, D and E with the rowids 1 to 4."""
        self.db.execute("DELETE FROM points WHERE patient = 'B'")
        self.db.execute("VACUUM")
        self.assertEqual(self.column("SELECT rowid FROM points"), [1, 2, 3, 4])

    def test_after_vacuum_a_rowid_explains_the_patient_who_has_it_now(self):
        self.renumber()
        answers = self.column("SELECT odx_explain(model, rowid) FROM points, odx_models")
        found = [(answer["id"], answer["score"]) for answer in map(json.loads, answers)]
        self.assertEqual(found, [("A", 1), ("C", 1), ("D", 1), ("E", 10)])

    def test_after_vacuum_stored_rowids_that_moved_are_null(self):
        self.assertEqual(self.stored_rowids(), [1, 2, 3, 4, 5])
        self.renumber()
        self.assertEqual(self.stored_rowids(), [1, None, None, None, None])
        self.assertEqual(self.rows("SELECT * FROM odx_scores('m') WHERE row = 4"), [])
        self.refuses(
            "no training row has the rowid 4", "SELECT odx_report('m', NULL, ?)", '{"rows": 4}'
        )

    def test_a_neighbour_whose_rowid_was_reused_keeps_only_its_id(self):
        query = """SELECT neighbour_row, neighbour_id
                   FROM odx_neighbours('m', json_object('x', 3, 'y', 9))"""
        self.assertEqual(self.rows(query), [(5, "E")])
        self.db.execute("DELETE FROM points WHERE patient = 'E'")
        self.db.execute("INSERT INTO points VALUES ('F', 3, 10)")
        self.assertEqual(self.rows(query), [(None, "E")])

    def test_a_changed_or_unreadable_row_loses_its_rowid_and_the_others_keep_theirs(self):
        self.db.execute("UPDATE points SET y = 0.5 WHERE patient = 'B'")
        self.db.execute("UPDATE points SET y = 9e999 WHERE patient = 'D'")
        self.assertEqual(self.stored_rowids(), [1, None, 3, None, 5])

    def test_a_change_to_a_column_that_the_model_ignores_keeps_the_rowid(self):
        self.db.execute("ALTER TABLE points ADD COLUMN checked DEFAULT 'yes'")
        self.assertEqual(self.stored_rowids(), [1, 2, 3, 4, 5])

    def test_only_the_changed_rows_of_a_long_table_lose_their_rowids(self):
        make_table(self.db, "long", "patient, x, y", normal_rows(3000, seed=1))
        self.fit("m", "long", PLAIN)
        self.db.execute("UPDATE long SET x = x + 1 WHERE rowid % 7 = 0")
        self.assertEqual(self.stored_rowids(), [i if i % 7 else None for i in range(1, 3001)])

    def test_training_rows_outlive_their_table(self):
        self.db.execute("DROP TABLE points")
        self.assertEqual(
            self.rows("SELECT row, id FROM odx_scores('m') WHERE score > 1"), [(None, "E")]
        )
        self.refuses("'points', which is no longer there", "SELECT odx_explain('m', 5)")

    def test_the_option_rows_takes_rowids(self):
        self.db.execute("UPDATE points SET rowid = rowid * 100")
        self.fit("m", "points", PLAIN, id="patient")
        query = "SELECT row, id FROM odx_scores('m', ?, ?)"
        for table in (None, "points"):
            self.assertEqual(
                self.rows(query, table, '{"rows": [500, 200]}'), [(500, "E"), (200, "B")]
            )
            self.refuses("rowid 1", query, table, '{"rows": [1]}')

    def test_the_short_form_follows_changes_to_the_table(self):
        def score():
            return self.json("SELECT odx_explain('m', 5)")["score"]

        self.assertEqual(score(), 10)
        self.db.execute("UPDATE points SET y = 20 WHERE rowid = 5")
        self.assertEqual(score(), 20)
        self.db.execute("DROP TABLE points")
        make_table(self.db, "points", "y, x, patient", [(7, 3, "E")] * 5)
        self.assertEqual(score(), 7)
        self.db.execute("ALTER TABLE points DROP COLUMN y")
        self.refuses('no column "y"', "SELECT odx_explain('m', 5)")

    def test_a_temporary_table_hides_the_name_but_not_the_models_source(self):
        self.assertEqual(self.value("SELECT odx_score('m', 'points', 5)"), 10)
        make_table(self.db, "temp.points", "x, y", [(3, 4)] * 5)
        self.assertEqual(self.value("SELECT odx_score('m', 'points', 5)"), 4)
        self.assertEqual(self.value("SELECT odx_score('m', 'main.points', 5)"), 10)
        self.assertEqual(self.json("SELECT odx_explain('m', 5)")["score"], 10)

    def test_a_column_named_rowid_is_never_mistaken_for_the_real_one(self):
        rows = [(1, "A", 0, 0), (3, "B", 1, 0), (2, "C", 2, 0), (8, "D", 9, 0)]
        make_table(self.db, "own", "rowid, patient, x, y", rows)
        notes = self.fit("o", "own", PLAIN, id="patient")["notes"]
        self.assertIn("_rowid_", " ".join(notes))
        for table in (None, "own"):
            self.assertEqual(self.column("SELECT row FROM odx_scores('o', ?)", table), [1, 2, 3, 4])
        self.assertEqual(self.json("SELECT odx_explain('o', 1)")["id"], "A")
        self.assertEqual(self.json("SELECT odx_explain('o', 4)")["id"], "D")
        self.refuses("either of two rows", "SELECT odx_explain('o', 2)")

    def test_columns_named_oid_and_rowid_with_underscores_hide_nothing(self):
        make_table(self.db, "own", "oid, _rowid_, x, y", [(2, 2, 0, 4), (1, 1, 0, 3)])
        self.assertEqual(self.column("SELECT odx_score('m', 'own', rowid) FROM own"), [4, 3])

    def test_a_table_that_hides_every_name_of_its_rowid_has_none(self):
        make_table(self.db, "own", "rowid, oid, _rowid_, x, y", [(7, 7, 7, 0, 4)])
        self.assertEqual(self.rows("SELECT row, score FROM odx_scores('m', 'own')"), [(None, 4)])

    def test_the_page_says_when_its_numbers_are_not_rowids(self):
        self.assertNotIn("not by rowid", self.value("SELECT odx_report('m')"))
        self.renumber()
        self.assertIn("not by rowid", self.value("SELECT odx_report('m')"))
        self.assertNotIn("not by rowid", self.value("SELECT odx_report('m', 'points')"))

    def test_the_page_keeps_the_users_choice_of_keys(self):
        self.db.execute("UPDATE points SET rowid = rowid * 100")
        self.fit("m", "points", PLAIN, contamination=0.2)
        by_rowid, by_place, default = (
            self.value("SELECT odx_report('m', NULL, ?)", json.dumps({"keys": keys}))
            for keys in (True, False, None)
        )
        self.assertTrue(by_rowid == default != by_place)
        self.db.execute("UPDATE points SET y = 1 WHERE rowid = 100")
        self.assertTrue(self.value("SELECT odx_report('m', NULL, ?)", '{"keys": true}') == by_rowid)

    def noted(self, call="odx_scores('m')"):
        return self.column(f"SELECT id FROM {call} WHERE note LIKE '%changed%since the fit%'")

    def test_a_changed_row_has_a_note_and_one_that_only_moved_has_none(self):
        self.assertEqual(self.noted(), [])
        self.renumber()
        self.db.execute("UPDATE points SET y = 0 WHERE patient = 'E'")
        self.db.execute("UPDATE points SET y = 9e999 WHERE patient = 'C'")
        self.assertEqual(self.noted(), ["B", "C", "E"])
        self.db.execute("ALTER TABLE points RENAME TO old")
        self.assertEqual(self.noted(), [])
        self.assertIn("no longer there", self.value("SELECT note FROM odx_scores('m') LIMIT 1"))

    def test_a_changed_row_of_a_view_has_a_note_and_a_retained_case_has_none(self):
        self.db.execute("CREATE VIEW past AS SELECT *, x > 1 AS far FROM points")
        self.fit("m", "past", PLAIN, id="patient", outcome="far")
        self.rows("SELECT odx_cbr_retain('m', ?)", '{"patient": "F", "x": 4, "y": 1, "far": 1}')
        self.db.execute("UPDATE points SET y = 0 WHERE patient = 'E'")
        for function in ("odx_scores", "odx_cbr_classes", "odx_cbr_competence"):
            self.assertEqual(self.noted(f"{function}('m')"), ["E"])
