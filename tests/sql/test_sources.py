"""Tables and cells of every kind. The distances are worked out by hand."""

import json

from support import PLAIN, SqlTest, make_table, normal_rows, quoted

POINTS = [(0, 0), (1, 0), (2, 0), (3, 0), (3, 10)]
SCORES = [1, 1, 1, 1, 10]


class Sources(SqlTest):
    def scores(self, table):
        return self.column("SELECT score FROM odx_scores('m', ?)", table)

    def test_tables_columns_and_models_may_have_any_name(self):
        for name in ["my table", 'a"b', "select", "größe", "it's", "a.b", "[x]", "?1"]:
            with self.subTest(name):
                make_table(self.db, quoted(name), f"x, {quoted(name)}", POINTS)
                self.fit(name, name, PLAIN, features=["x", name])
                answer = self.json("SELECT odx_explain(?, 5)", name)
                self.assertEqual((answer["feature"], answer["source"]), (name, name))
                for table in (None, name):
                    found = self.rows("SELECT row, score FROM odx_scores(?, ?)", name, table)
                    self.assertEqual(found, list(enumerate(SCORES, 1)))

    def test_views_and_tables_without_rowids_work_through_the_table_functions(self):
        rows = [(f"P{i}", x, y) for i, (x, y) in enumerate(POINTS)]
        make_table(self.db, "keyed", "patient PRIMARY KEY, x, y", rows, "WITHOUT ROWID")
        self.db.execute("CREATE VIEW seen AS SELECT * FROM keyed")
        expected = [(None, row[0], score) for row, score in zip(rows, SCORES)]
        for name in ("keyed", "seen"):
            self.fit("m", name, PLAIN, id="patient")
            for table in (None, name):
                query = "SELECT row, id, score FROM odx_scores('m', ?, ?)"
                self.assertEqual(self.rows(query, table, None), expected)
                self.assertEqual(self.rows(query, table, '{"id": "P4"}'), expected[4:])
            self.refuses("has no rowids.*odx_scores", "SELECT odx_explain('m', 1)")
            self.refuses("has no rowids", query, name, '{"rows": [1]}')

    def test_attached_and_temporary_tables_are_found_as_sql_finds_them(self):
        self.db.execute("ATTACH ':memory:' AS \"old data\"")
        make_table(self.db, '"old data".points', "x, y", POINTS)
        make_table(self.db, "temp.draft", "x, y", [(3, 14)])
        for name in ("points", "old data.points"):
            self.assertEqual(self.fit("m", name, PLAIN)["source"], "old data.points")
            self.assertEqual(self.json("SELECT odx_explain('m', 5)")["score"], 10)
        self.assertEqual(self.scores("draft") + self.scores("temp.draft"), [4, 4])
        self.assertEqual(self.value("SELECT odx_score('m', 'points', 1)"), 1)
        make_table(self.db, "main.points", "x, y", [(3, 12)])
        self.assertEqual(self.value("SELECT odx_score('m', 'points', 1)"), 2)

    def test_the_type_in_which_a_number_is_stored_changes_no_bit(self):
        rows = normal_rows(100, seed=2)
        rows[0] = ("whole", 100000.0, 3)
        mixed = [
            (p, repr(x), y) if i % 2 else (p, x, f" {y!r} ") for i, (p, x, y) in enumerate(rows)
        ]
        make_table(self.db, "typed", "patient, x, y", rows)
        make_table(self.db, "mixed", "patient, x, y", mixed)
        self.fit("m", "typed", PLAIN)
        expected = self.scores(None)
        self.assertEqual(self.scores("mixed"), expected)
        self.fit("m", "mixed", PLAIN)
        self.assertEqual(self.scores(None), expected)

    def test_a_blob_is_no_obstacle_in_a_column_that_is_set_aside(self):
        rows = [(x, y, bytes([i, 0, 255]) * 1000) for i, (_, x, y) in enumerate(normal_rows(50, 3))]
        make_table(self.db, "scans", "x, y, scan", rows)
        self.assertEqual(self.fit("m", "scans")["features"], ["x", "y"])

    def test_a_blob_or_a_zero_byte_is_never_read_as_a_number(self):
        self.add_points()
        make_table(self.db, "odd", "x, y", [(0, b"12"), (0, "12\0abc")])
        query = "SELECT value FROM odx_explanations('m', 'odd') WHERE feature = 'y'"
        self.assertEqual(self.column(query), [None, None])
        self.assertNotIn(None, self.column("SELECT note FROM odx_scores('m', 'odd')"))

    def test_ids_keep_their_type_and_every_digit(self):
        self.add_points()
        ids = [7, "007", 2**62 + 1, -(2**63), 1.5, None]
        make_table(self.db, "july", "patient, x, y", [(id, 0, 1) for id in ids])
        self.assertEqual(self.column("SELECT id FROM odx_scores('m', 'july')"), ids)

    def test_a_blob_id_comes_back_quoted(self):
        make_table(
            self.db, "uuids", "patient, x, y", [(bytes([i, 171]), *p) for i, p in enumerate(POINTS)]
        )
        self.fit("m", "uuids", PLAIN, id="patient")
        self.assertEqual(
            self.column("SELECT id FROM odx_scores('m')"),
            self.column("SELECT quote(patient) FROM uuids"),
        )

    def test_an_id_under_a_padded_heading_still_leaves_the_patient_out(self):
        self.add_points()
        make_table(self.db, "july", '" patient ", x, y', [("E", 3, 11)])
        self.assertEqual(self.scores("july"), [11])

    def test_json_rows_serve_as_a_table(self):
        self.add_points()
        rows = json.dumps([{"x": 3, "y": 12, "patient": "F"}, {"y": -4, "x": "0", "patient": None}])
        query = "SELECT row, id, score FROM odx_scores('m', ?)"
        self.assertEqual(self.rows(query, rows), [(None, "F", 2), (None, None, 4)])
        self.assertEqual(self.rows(query, "[]"), [])

    def test_a_key_that_one_json_row_lacks_is_an_error(self):
        self.add_points()
        good, misspelt = {"x": 3, "y": 12}, {"x": 3, "yy": 12}
        for call in ("* FROM odx_scores('m', ?)", "odx_report('m', ?)", "odx_fit('n', ?)"):
            for place in range(3):
                rows = json.dumps([misspelt if i == place else good for i in range(3)])
                words = "JSON row . has no key" if "fit" in call else f"row {place + 1} .* key 'y'"
                self.refuses(words, f"SELECT {call}", rows)

    def test_a_key_for_a_padded_heading_must_be_in_every_json_row(self):
        make_table(self.db, "padded", 'x, "y "', [(0, 0), (1, 0), (3, 10)])
        self.fit("m", "padded", PLAIN)
        rows = json.dumps([{"x": 3, "y": 12}, {"x": 3}])
        self.refuses("row 2 has no key 'y'", "SELECT * FROM odx_scores('m', ?)", rows)

    def test_json_rows_may_differ_in_keys_that_the_model_does_not_read(self):
        self.add_points()
        self.fit("m", "points", PLAIN)
        rows = json.dumps([{"x": 3, "y": 12, "ward": 1}, {"x": 0, "y": -4, "bed": 2}])
        self.assertEqual(self.column("SELECT score FROM odx_scores('m', ?)", rows), [2, 4])

    def test_json_keys_are_matched_in_either_case(self):
        self.add_points()
        rows = json.dumps([{"X": 3, "y": 12, "PATIENT": "F"}, {"x": 0, "Y": -4, "Patient": "G"}])
        query = "SELECT id, score FROM odx_scores('m', ?)"
        self.assertEqual(self.rows(query, rows), [("F", 2), ("G", 4)])
        self.assertEqual(self.value("SELECT odx_score('m', json_object('X', 3, 'Y', 12))"), 2)
        self.refuses("key 'X' twice", query, '{"x": 3, "X": 4, "y": 12}')

    def test_an_id_of_digits_stays_text_and_the_option_finds_it_by_number(self):
        self.add_points()
        self.db.execute("UPDATE points SET patient = CAST(148 + rowid AS TEXT)")
        self.fit("m", "points", PLAIN, id="patient")
        for choice in ("('m') WHERE id = '153'", """('m', NULL, '{"id": 153}')"""):
            self.assertEqual(self.rows(f"SELECT id, score FROM odx_scores{choice}"), [("153", 10)])

    def test_an_empty_table_gives_no_rows_but_is_still_checked(self):
        self.add_points()
        make_table(self.db, "empty", "x, y", [])
        make_table(self.db, "wrong", "x", [])
        self.assertEqual(self.scores("empty"), [])
        self.refuses('no column "y"', "SELECT * FROM odx_scores('m', 'wrong')")
        self.refuses("row", "SELECT odx_fit('n', 'empty')")

    def test_a_database_in_utf16_works(self):
        path = str(self.scratch() / "wide.db")
        self.db = self.open(path)
        self.db.execute("PRAGMA encoding = 'UTF-16'")
        self.add_points()
        self.db = self.open(path)
        self.assertEqual(self.json("SELECT odx_explain('m', 5)")["id"], "E")
