"""Models live in the database, and follow its transactions."""

import json
import sqlite3

from support import EXTENSION, PLAIN, SqlTest, make_table, normal_rows

# The score of the point E under the models with one neighbour and with two.
ONE, TWO = 10, (10 + 101**0.5) / 2


class Store(SqlTest):
    def setUp(self):
        self.path = self.use_file()
        self.add_points()

    def score(self):
        return self.value("SELECT odx_score('m', 'points', 5)")

    def reopen(self):
        self.db.close()
        self.db = self.open(self.path)

    def test_a_model_is_there_for_the_next_connection(self):
        self.reopen()
        self.assertEqual(self.score(), ONE)
        query = "SELECT model, model_source, model_method, model_rows FROM odx_models"
        self.assertEqual(self.rows(query), [("m", "points", "knn", 5)])
        self.assertEqual(self.json("SELECT model_summary FROM odx_models")["features"], ["x", "y"])

    def test_a_refit_that_is_rolled_back_is_gone(self):
        self.db.execute("BEGIN")
        self.fit("m", "points", PLAIN, k=2)
        self.assertAlmostEqual(self.score(), TWO)
        self.db.execute("ROLLBACK")
        self.assertEqual(self.score(), ONE)

    def test_a_first_fit_that_is_rolled_back_leaves_nothing(self):
        self.db = self.open(":memory:")
        make_table(self.db, "other", "x", [])
        self.db.execute("BEGIN")
        self.add_points()
        self.assertEqual(self.score(), ONE)
        self.db.execute("ROLLBACK")
        self.refuses("holds none", "SELECT odx_explain('m', 5)")
        self.assertEqual(self.rows("SELECT * FROM odx_models"), [])
        self.add_points()
        self.assertEqual(self.score(), ONE)

    def test_a_refit_or_a_drop_by_another_connection_is_seen(self):
        self.assertEqual(self.score(), ONE)
        other = self.open(self.path)
        other.execute("SELECT odx_fit('m', 'points', ?)", [json.dumps({**PLAIN, "k": 2})])
        self.assertAlmostEqual(self.score(), TWO)
        other.execute("SELECT odx_drop('m')")
        self.refuses("no model named 'm'", "SELECT odx_score('m', 'points', 5)")

    def test_drop_tells_whether_there_was_a_model_and_leaves_none_of_it(self):
        self.assertEqual(self.rows("SELECT odx_drop('m'), odx_drop('never')"), [(1, 0)])
        self.assertEqual(self.value("SELECT count(*) FROM odx_store"), 0)

    def test_every_model_can_be_dropped_in_one_query(self):
        self.fit("n", "points", PLAIN)
        self.assertEqual(self.column("SELECT odx_drop(model) FROM odx_models"), [1, 1])

    def test_a_fit_leaves_the_callers_state_alone(self):
        self.db.execute("CREATE TABLE log (summary)")
        self.db.execute("INSERT INTO log (rowid) VALUES (77)")
        self.fit("n", "points", PLAIN)
        self.assertEqual(self.value("SELECT last_insert_rowid()"), 77)
        self.assertFalse(self.db.in_transaction)

    def test_a_fit_may_run_under_a_writing_statement(self):
        self.db.executescript("DROP TABLE odx_store; CREATE TABLE log (summary)")
        query = "INSERT INTO log SELECT odx_fit(patient, 'points', ?) FROM points WHERE x < 2"
        self.db.execute(query, [json.dumps(PLAIN)])
        self.reopen()
        self.assertEqual(self.column("SELECT model FROM odx_models"), ["A", "B"])

    def test_a_temporary_table_cannot_stand_in_for_the_store(self):
        self.db.execute("CREATE TEMP TABLE odx_store AS SELECT * FROM odx_store WHERE 0")
        self.fit("m", "points", PLAIN, k=2)
        self.reopen()
        self.assertAlmostEqual(self.score(), TWO)

    def test_an_exported_model_answers_in_another_database(self):
        exported = self.value("SELECT odx_export('m')")
        self.db = self.open(":memory:")
        make_table(self.db, "copy", "patient, x, y", [("A", 0, 0), ("Z", 3, 14)])
        self.assertIsNone(self.json("SELECT odx_import('m', ?)", exported)["source"])
        self.assertEqual(self.value("SELECT odx_export('m')"), exported)
        self.assertEqual(self.value("SELECT odx_score('m', 'copy', 2)"), 4)
        self.assertEqual(self.column("SELECT DISTINCT row FROM odx_scores('m')"), [None])
        self.refuses("not fitted on a table of this database", "SELECT odx_explain('m', 2)")

        self.value("SELECT odx_import('m', ?, '{\"source\": \"copy\"}')", exported)
        self.assertEqual(self.json("SELECT odx_explain('m', 2)")["score"], 4)
        self.assertEqual(
            self.column("SELECT row FROM odx_scores('m')"), [1, None, None, None, None]
        )

    def test_a_store_written_by_hand_in_layout_1_opens(self):
        exported = self.value("SELECT odx_export('m')")
        header = '{"layout": 1, "schema": "main", "table": "points", "summary": {"rows": 5}}'
        self.db.execute("DROP TABLE odx_store")
        make_table(
            self.db,
            "odx_store",
            "model TEXT NOT NULL, part INTEGER NOT NULL, stamp INTEGER NOT NULL,"
            " data BLOB NOT NULL, PRIMARY KEY (model, part)",
            [("m", i, 7, part) for i, part in enumerate([header, exported[:9], exported[9:], b""])],
        )
        self.assertEqual(self.json("SELECT odx_explain('m', 5)")["score"], ONE)
        self.assertEqual(self.rows("SELECT model, model_rows FROM odx_models"), [("m", 5)])

    def test_import_refuses_what_is_no_model(self):
        exported = self.value("SELECT odx_export('m')")
        for bad in (b"", b"patients", exported[:-1], exported[:40] + b"\xff" + exported[41:]):
            self.refuses("model", "SELECT odx_import('m', ?)", bad)
        self.refuses("BLOB", "SELECT odx_import('m', 'labs.odx')")
        self.refuses("replace and source", "SELECT odx_import('m', ?, '{\"k\": 1}')", exported)
        self.assertEqual(self.score(), ONE)

    def test_a_long_model_is_stored_in_parts_and_a_short_one_leaves_none_of_them(self):
        def stored():
            return self.column("SELECT data FROM odx_store WHERE part > 0 ORDER BY part")

        make_table(self.db, "long", "patient, x, y", normal_rows(2000, seed=1))
        limit = self.db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 20_000)
        self.fit("m", "long", PLAIN)
        self.db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limit)
        exported = self.value("SELECT odx_export('m')")
        self.reopen()
        self.assertGreater(len(stored()), 3)
        self.assertEqual(b"".join(stored()), exported)
        self.assertEqual(self.value("SELECT count(*) FROM odx_scores('m')"), 2000)

        self.fit("m", "points", PLAIN)
        self.reopen()
        self.assertEqual(b"".join(stored()), self.value("SELECT odx_export('m')"))
        self.assertEqual(self.score(), ONE)

    def test_a_damaged_or_newer_model_is_refused_by_name_and_can_be_dropped(self):
        for words, change in [
            ("cannot load the model 'm'", "data = substr(data, 1, 100) WHERE part = 1"),
            ("cannot load the model 'm'", "data = 7 WHERE part = 1"),
            ("'m' has a damaged header", "data = '{\"layout\": ' WHERE part = 0"),
            ("'m' was stored by a newer release", "data = '{\"layout\": 2}' WHERE part = 0"),
        ]:
            self.db.execute(f"UPDATE odx_store SET {change}")
            self.reopen()
            self.refuses(words, "SELECT odx_score('m', 'points', 5)")
            self.refuses(words, "SELECT odx_export('m')")
            self.assertEqual(self.column("SELECT odx_drop(model) FROM odx_models"), [1])
            self.fit("m", "points", PLAIN)

    def test_views_and_triggers_may_read_models_but_not_write_them(self):
        self.db.execute("CREATE VIEW alarms AS SELECT id FROM odx_scores('m') WHERE score > 1")
        self.assertEqual(self.column("SELECT * FROM alarms"), ["E"])
        for call in [
            "odx_fit('m', 'points')",
            "odx_drop('m')",
            "odx_import('m', x'00')",
            "odx_cbr_retain('m', 'points')",
            "odx_cbr_prune('m', 'n', '{}')",
        ]:
            self.db.execute(f"CREATE VIEW writer AS SELECT {call}")
            self.db.execute(
                f"CREATE TRIGGER writing AFTER DELETE ON points BEGIN SELECT {call}; END"
            )
            self.refuses("unsafe use", "SELECT * FROM writer")
            self.refuses("unsafe use", "DELETE FROM points")
            self.db.executescript("DROP VIEW writer; DROP TRIGGER writing")

    def test_a_trigger_can_score_each_new_row(self):
        self.db.executescript(
            """CREATE TABLE log (score);
            CREATE TRIGGER scoring AFTER INSERT ON points BEGIN
              INSERT INTO log VALUES (odx_score('m', 'points', new.rowid)); END;
            INSERT INTO points VALUES ('F', 3, 14), ('G', 0, -2);"""
        )
        self.assertEqual(self.column("SELECT score FROM log"), [4, 2])

    def test_a_score_cannot_be_indexed_since_a_refit_changes_it(self):
        self.refuses("non-deterministic", "CREATE INDEX i ON points (odx_score('m', 'points', x))")

    def test_a_second_load_changes_nothing(self):
        self.assertEqual(self.score(), ONE)
        self.db.load_extension(EXTENSION)
        self.value("SELECT load_extension(?)", EXTENSION)
        self.assertEqual(self.score(), ONE)

    def test_kept_statements_hold_no_lock(self):
        self.column("SELECT odx_explain(model, rowid) FROM points, odx_models")
        self.rows("SELECT * FROM odx_scores('m') LIMIT 1")
        self.refuses("no row", "SELECT odx_explain('m', 99)")
        self.open(self.path, timeout=0).execute("DROP TABLE points")
        self.db.execute("VACUUM")
        self.assertEqual(
            self.column("SELECT name FROM sqlite_master WHERE type = 'table'"), ["odx_store"]
        )
