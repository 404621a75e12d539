"""What differs between releases of SQLite, and between the settings of a connection."""

import os
import sqlite3
import unittest

from support import PLAIN, SqlTest, connect, make_table, shell


class Release(unittest.TestCase):
    def test_the_extension_loads_from_3_39_on(self):
        # scripts/hosts_sqlite.sh names the release that it installed.
        release = os.environ.get("ODX_SQLITE_VERSION", sqlite3.sqlite_version)
        self.assertEqual(sqlite3.sqlite_version, release)
        done = shell("SELECT sqlite_version();")
        if tuple(map(int, release.split("."))) < (3, 39):
            refusal = f"odx needs SQLite 3.39 or later, but this is {release}"
            self.assertRaisesRegex(sqlite3.Error, refusal, connect)
            self.assertIn(refusal, done.stderr)
        else:
            connect().close()
            self.assertRegex(done.stdout, f"^{os.environ.get('ODX_SHELL_VERSION', '3.*')}$")


class Hosts(SqlTest):
    def setUp(self):
        super().setUp()
        self.add_points()

    def test_a_rowid_may_be_any_text_without_a_crash(self):
        for text in ("5", " 5 ", "+5", "5.0"):
            self.assertEqual(self.value("SELECT odx_score('m', 'points', ?)", text), 10)
        for text, ids in [("5", ["E"]), ("0.5e1", ["E"]), ("5x", []), ("", []), (".", [])]:
            self.assertEqual(self.column("SELECT id FROM odx_scores('m') WHERE row = ?", text), ids)
        for text in ("P0042", "5x", "5.5", "", ".0", "9" * 30):
            self.refuses("whole number", "SELECT odx_explain('m', ?)", text)

    def test_a_reopened_utf16_database_can_begin_with_a_fit(self):
        for encoding in ("UTF-16le", "UTF-16be"):
            path = self.scratch() / "wide.db"
            self.db = self.open(path)
            self.db.execute(f"PRAGMA encoding = '{encoding}'")
            self.add_points()
            self.db = self.open(path)
            self.assertEqual(self.fit("größe", "points", PLAIN)["model"], "größe")
            self.assertEqual(self.value("PRAGMA encoding"), encoding)
            self.db = self.open(path)
            self.assertEqual(self.json("SELECT odx_explain('größe', 5)")["score"], 10)

    def test_the_extension_loads_while_the_database_is_locked(self):
        path = self.use_file()
        self.add_points()
        self.db.execute("BEGIN EXCLUSIVE")
        other = self.open(path, timeout=0)
        self.db.execute("COMMIT")
        self.assertEqual(other.execute("SELECT odx_score('m', 'points', 5)").fetchone(), (10,))

    def test_pragmas_change_no_result(self):
        for pragma in ("short_column_names = OFF", "full_column_names = ON", "count_changes = ON"):
            self.db.execute(f"PRAGMA {pragma}")
            self.assertEqual(self.fit("n", "points", PLAIN)["features"], ["x", "y"])
            self.assertEqual(self.value("SELECT max(score) FROM odx_scores('n', 'points')"), 10)
            self.assertEqual(self.value("SELECT odx_drop('n')"), 1)

    def test_an_or_may_ask_for_two_models_or_two_tables(self):
        self.fit("n", "points", PLAIN)
        query = """SELECT odx_model FROM odx_scores
                   WHERE (odx_model = 'm' AND row = 1) OR (odx_model = 'n' AND row = 1)"""
        self.assertEqual(self.column(query), ["m", "n"])
        self.db.execute("CREATE TABLE july AS SELECT * FROM points")
        query = """SELECT odx_source FROM odx_scores
                   WHERE (odx_model = 'm' AND odx_source = 'points' AND row = 1)
                   OR (odx_model = 'm' AND odx_source = 'july' AND row = 1)"""
        self.assertEqual(self.column(query), ["points", "july"])

    def test_right_and_full_joins_keep_the_unmatched_rows(self):
        make_table(self.db, "ward", "patient", [("E",), ("Z",)])
        matched = {("E", "E")}
        scores_only = {(None, patient) for patient in "ABCD"}
        for join, expected in [
            ("ward RIGHT JOIN {}", matched | scores_only),
            ("ward FULL JOIN {}", matched | scores_only | {("Z", None)}),
            ("{} RIGHT JOIN ward", matched | {("Z", None)}),
        ]:
            for call, values in [("odx_scores('m')", []), ("odx_scores(?, ?)", ["m", "points"])]:
                query = f"SELECT patient, id FROM {join.format(call)} ON id = patient"
                with self.subTest(query):
                    self.assertCountEqual(self.rows(query, *values), expected)

    def test_options_and_rows_may_be_jsonb_where_sqlite_has_it(self):
        kind = "jsonb" if sqlite3.sqlite_version_info >= (3, 45) else "json"
        options = f"{kind}_object('method', 'knn', 'k', 1, 'scale', 'none', 'id', 'patient')"
        self.assertEqual(self.json(f"SELECT odx_fit('n', 'points', {options})")["method"], "knn")
        row = f"{kind}_object('x', 6, 'y', 4)"
        self.assertEqual(self.value(f"SELECT odx_score('n', {row})"), 5)
        self.assertEqual(self.value(f"SELECT score FROM odx_scores('n', {row})"), 5)
        query = f"SELECT id FROM odx_scores('n', NULL, {kind}_object('rows', 5))"
        self.assertEqual(self.value(query), "E")


class Definitions(SqlTest):
    def planted(self, definition):
        """A database with the model `m`, whose table `t` someone else defined."""
        path = self.use_file()
        self.add_points()
        other = sqlite3.connect(path, isolation_level=None)
        other.create_function("odx_drop", 1, len, deterministic=True)
        other.executescript(f"{definition}; INSERT INTO t (x) VALUES ('m')")
        other.close()
        self.db = self.open(path)

    def test_no_definition_can_drop_a_model(self):
        insert = "INSERT INTO t (x) VALUES ('m')"
        for definition, statement in [
            ("CREATE TABLE t (x CHECK (odx_drop('m') >= 0))", insert),
            ("""CREATE TABLE t (x CHECK ("ODX_DROP" /**/ (x) >= 0))""", "UPDATE t SET x = 'm'"),
            ("CREATE TABLE t (x CHECK (odx_drop('m') >= 0))", "PRAGMA integrity_check"),
            ("CREATE TABLE t (x, y AS (odx_drop(x)))", "SELECT y FROM t"),
            ("CREATE TABLE t (x, y DEFAULT (odx_drop('m')))", insert),
            ("CREATE TABLE t (x); CREATE INDEX i ON t (odx_drop(x))", insert),
        ]:
            with self.subTest(definition):
                self.planted(definition)
                self.assertRaisesRegex(sqlite3.Error, "unsafe use", self.rows, statement)
                self.assertEqual(self.value("SELECT odx_drop('m')"), 1)

    def test_a_check_made_on_this_connection_is_refused_too(self):
        self.add_points()
        with self.assertRaisesRegex(sqlite3.Error, "unsafe use"):
            self.db.execute("CREATE TABLE t (x CHECK (odx_drop('m') >= 0))")
            self.db.execute("INSERT INTO t VALUES (1)")
        self.assertEqual(self.column("SELECT model FROM odx_models"), ["m"])

    def test_a_column_that_is_only_named_after_a_call_is_harmless(self):
        self.add_points()
        self.db.execute("CREATE TABLE log AS SELECT odx_drop('none')")
        self.db.execute("INSERT INTO log SELECT odx_drop('m')")
        self.assertEqual(self.column("SELECT * FROM log"), [0, 1])
