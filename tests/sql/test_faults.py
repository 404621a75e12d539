"""Whatever goes wrong in a write, the earlier model and the caller's data stay as they were."""

import json
import os
import random
import sqlite3
import time

from support import PLAIN, SqlTest, connect, make_table, normal_rows, start_python

REFIT = f"SELECT odx_fit('m', 'long', '{json.dumps(PLAIN)}')"


class Faults(SqlTest):
    def setUp(self):
        self.path = self.use_file()
        self.add_points()
        make_table(self.db, "long", "patient, x, y", normal_rows(5000, seed=1))
        self.before = self.value("SELECT odx_export('m')")

    def assert_unchanged(self):
        self.assertFalse(self.db.in_transaction)
        for db in (self.db, self.open(self.path)):
            self.assertEqual(db.execute("SELECT odx_export('m')").fetchall(), [(self.before,)])
        self.assertEqual(self.value("PRAGMA integrity_check"), "ok")

    def fill_disk(self):
        self.db.execute(f"PRAGMA max_page_count = {self.value('PRAGMA page_count')}")

    def test_a_full_disk(self):
        self.fill_disk()
        self.refuses("full", REFIT, code=sqlite3.SQLITE_FULL)
        self.assert_unchanged()

    def check_that_the_transaction_survives(self, fit):
        self.db.execute("BEGIN")
        self.db.execute("UPDATE points SET patient = 'Z' WHERE rowid = 1")
        self.refuses("full", fit)
        self.db.execute("COMMIT")
        self.assertEqual(self.value("SELECT patient FROM points WHERE rowid = 1"), "Z")

    def test_a_full_disk_keeps_the_callers_transaction(self):
        self.fill_disk()
        self.check_that_the_transaction_survives(REFIT + " FROM points LIMIT 1")
        self.assert_unchanged()

    def test_a_full_disk_at_the_first_fit_keeps_the_callers_transaction(self):
        self.db.executescript("DROP TABLE odx_store; VACUUM")
        self.fill_disk()
        self.check_that_the_transaction_survives(REFIT)

    def test_a_busy_database(self):
        other = self.open(self.path)
        for lock in ("BEGIN IMMEDIATE", "BEGIN; SELECT * FROM points", "BEGIN EXCLUSIVE"):
            with self.subTest(lock):
                other.executescript(lock)
                self.refuses("locked", REFIT, code=sqlite3.SQLITE_BUSY)
                other.execute("ROLLBACK")
                self.assert_unchanged()

    def test_a_read_only_database_answers_but_is_not_written(self):
        self.db = self.open(f"file:{self.path}?mode=ro", uri=True)
        self.assertEqual(self.value("SELECT odx_score('m', 'points', 5)"), 10)
        self.refuses("read-only.*ATTACH", REFIT, code=sqlite3.SQLITE_READONLY)
        self.refuses("readonly", "SELECT odx_drop('m')", code=sqlite3.SQLITE_READONLY)
        self.assert_unchanged()

    def test_query_only_is_refused_before_the_table_is_read(self):
        self.db.execute("PRAGMA query_only = 1")
        self.refuses("read-only", "SELECT odx_fit('m', 'absent')", code=sqlite3.SQLITE_READONLY)

    def on_statement(self, start, action):
        """Runs `action` whenever a statement of the extension's with this start begins."""
        self.db.set_trace_callback(lambda sql: sql.lstrip("- ").startswith(start) and action())
        self.addCleanup(self.db.set_trace_callback, None)

    def test_an_interrupt_stops_the_computing(self):
        self.fit("n", "long", PLAIN)
        # Only the calling thread polls, with this statement, so it must have work to do.
        self.on_statement("SELECT 1", self.db.interrupt)
        for sql, options in [
            ("SELECT odx_fit('m', 'long', ?)", PLAIN),
            ("SELECT count(*) FROM odx_explanations('n', 'long', ?)", {}),
        ]:
            options = json.dumps({**options, "threads": 1})
            self.refuses("interrupted", sql, options, code=sqlite3.SQLITE_INTERRUPT)
        self.db.set_trace_callback(None)
        self.assert_unchanged()

    def test_an_interrupt_stops_the_writing(self):
        self.on_statement("INSERT", self.db.interrupt)
        self.refuses("interrupted", REFIT, code=sqlite3.SQLITE_INTERRUPT)
        self.assert_unchanged()

    def test_a_retain_never_overwrites_what_another_connection_stored_meanwhile(self):
        self.db.execute("PRAGMA journal_mode = WAL")
        self.db.execute("ALTER TABLE long ADD COLUMN side AS (x > 0)")
        other = self.open(self.path)
        row = "json_object('patient', ?, 'x', 0, 'y', 0, 'side', 1)"
        retain = f"SELECT odx_cbr_retain('cases', {row})"
        self.db.execute("CREATE VIEW few AS SELECT * FROM long LIMIT 100")
        for moment in ("PRAGMA query_only", "INSERT"):
            self.fit("cases", "few", id="patient", outcome="side", replace=True)
            self.on_statement(moment, lambda: other.execute(retain, ["theirs"]).fetchall())
            self.refuses("changed meanwhile", retain, "mine", code=sqlite3.SQLITE_BUSY)
            self.db.set_trace_callback(None)
            self.assertEqual(self.column("SELECT id FROM odx_scores('cases')")[100:], ["theirs"])


# Refits and retains by turns, and says when it has done each once. Its tiny cache makes SQLite
# write pages before the commit, and the limit on length cuts each model into several parts.
WRITER = """
import sqlite3, sys
from support import connect
db = connect(sys.argv[1])
db.execute("PRAGMA cache_size = 2")
db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 8000)
while True:
    for sql in sys.argv[2:]:
        db.execute(sql).fetchall()
    print(flush=True)
"""
WRITES = [
    """SELECT odx_fit('cases', 'past', '{"outcome": "side", "classifier": "bayes",
        "method": "knn", "threads": 1, "replace": true}')""",
    "SELECT odx_cbr_retain('cases', 'confirmed', '{\"threads\": 1}')",
]


class Kills(SqlTest):
    """ODX_KILLS sets the number of kills in each journal mode."""

    def kill_at_random(self, journal_mode):
        path = self.use_file()
        self.db.execute(f"PRAGMA journal_mode = {journal_mode}")
        for seed, name in enumerate(["past", "confirmed"]):
            make_table(self.db, name, "patient, x, y, side AS (x > 0)", normal_rows(500, seed))
        whole = []
        for sql in WRITES:
            self.value(sql)
            whole.append(self.value("SELECT odx_export('cases')"))
        self.db.close()

        draw = random.Random(1)
        for _ in range(int(os.environ.get("ODX_KILLS", 5))):
            with start_python(WRITER, path, *WRITES) as writer:
                try:
                    self.assertEqual(writer.stdout.readline(), b"\n")
                    time.sleep(draw.uniform(0, 0.05))
                    self.assertIsNone(writer.poll())
                finally:
                    writer.kill()
            self.db = connect(path)
            self.assertEqual(self.value("PRAGMA integrity_check"), "ok")
            self.assertTrue(self.value("SELECT odx_export('cases')") in whole)
            self.assertEqual(self.value("SELECT count(DISTINCT stamp) FROM odx_store"), 1)
            self.db.close()

    def test_a_kill_leaves_a_whole_model_with_a_rollback_journal(self):
        self.kill_at_random("DELETE")

    def test_a_kill_leaves_a_whole_model_with_a_write_ahead_log(self):
        self.kill_at_random("WAL")
