"""odx_explain(model, rowid) takes the rowids of the fitted table, and no other's."""

import json

from support import PLAIN, SqlTest, make_table

ID = "odx_explain('m', {}) ->> 'id'"
ROWID = ID.format("rowid")
R = ID.format("r")

# Each gives pairs of a patient and the id that was explained. {t} is the table of the rowid, and
# {o} another with the same patients in another order.
QUERIES = [
    f"SELECT patient, {ROWID} FROM {{t}}",
    f"; /* a comment */ SELECT patient, {ROWID} FROM {{t}} WHERE rowid = 2; -- another",
    f"SELECT patient, {ROWID} FROM {{t}} WHERE rowid IN (2, 4)",
    f"SELECT patient, {ROWID} FROM {{t}} WHERE patient = 'B'",
    f"SELECT patient, {ROWID} FROM {{t}} WHERE patient = 'B' OR rowid = 3",
    f"SELECT patient, {ROWID} FROM {{t}} ORDER BY y DESC, x LIMIT 2",
    f"SELECT patient, {ROWID} FROM {{t}} GROUP BY x + y",
    f"SELECT patient, patient FROM {{t}} WHERE {ROWID} = patient",
    f"SELECT patient, {ID.format('max(rowid)')} FROM {{t}}",
    f"SELECT patient, {ID.format('abs(rowid + 0)')} FROM {{t}}",
    f"SELECT patient, {ID.format('CAST(rowid AS TEXT)')} FROM {{t}}",
    "SELECT patient, odx_explain('m', rowid, '{{}}') ->> 'id' FROM {t}",
    "SELECT patient, odx_explain(model, rowid) ->> 'id' FROM {t}, odx_models",
    f"SELECT b.patient, {ID.format('a.rowid')} FROM {{t}} a CROSS JOIN {{o}} b USING (patient)",
    f"SELECT b.patient, {ID.format('a.rowid')} FROM {{o}} b CROSS JOIN {{t}} a USING (patient)",
    f"SELECT b.patient, {ID.format('a.rowid')} FROM {{o}} b LEFT JOIN {{t}} a USING (x, y)",
    f"SELECT a.patient, {ID.format('a.rowid')} FROM {{o}} b RIGHT JOIN {{t}} a USING (x, y)",
    f"SELECT a.patient, {ID.format('a.rowid')} FROM {{o}} b JOIN {{t}} a ON a.rowid = b.rowid",
    f"SELECT patient, {ID.format('(SELECT rowid FROM {t} WHERE patient = b.patient)')}"
    " FROM {o} b",
    f"SELECT patient, {R} FROM {{t}}_view",
    f"SELECT patient, {R} FROM (SELECT rowid AS r, * FROM {{t}} ORDER BY y LIMIT 3) WHERE x > 0",
    f"SELECT patient, {R} FROM (SELECT DISTINCT rowid AS r, patient FROM {{t}})",
    f"SELECT patient, {R} FROM (SELECT rowid r, patient FROM {{t}} UNION SELECT 1, 'A')",
    f"WITH c AS MATERIALIZED (SELECT rowid r, patient FROM {{t}}) SELECT patient, {R} FROM c",
    "WITH c AS MATERIALIZED (SELECT a.rowid r, b.rowid s, patient FROM {t} a JOIN {o} b"
    f" USING (patient)) SELECT patient, {ID.format('d.r')} FROM c JOIN c d USING (patient)",
    f"SELECT patient, {R} FROM (SELECT rowid r, patient, rank() OVER (ORDER BY y) FROM {{t}})",
    f"SELECT id, {ID.format('row')} FROM odx_scores('m', '{{t}}') ORDER BY score",
    "SELECT * FROM {t}_explained",
    f"UPDATE {{t}} SET x = x RETURNING patient, {ROWID}",
    f"INSERT INTO {{t}} VALUES ('F', 5, 5) RETURNING patient, {ROWID}",
    f"INSERT INTO {{t}} (rowid, patient, x, y) VALUES (9, 'G', 6, 6) RETURNING patient, {ROWID}",
]


class ShortForm(SqlTest):
    def setUp(self):
        super().setUp()
        self.add_points()
        self.db.execute("CREATE TABLE july AS SELECT * FROM points ORDER BY patient DESC")

    def refuses_table(self, table, sql, *values):
        self.refuses(rf"odx_explain\(model, '{table}', rowid\)", sql, *values)

    def test_the_last_inserted_rowid_could_be_any_tables(self):
        self.db.execute("INSERT INTO july (rowid, patient) VALUES (-1, 'F')")
        self.refuses("cannot tell", "SELECT odx_explain('m', last_insert_rowid())")

    def test_any_query_takes_its_own_tables_rowid_and_refuses_anothers(self):
        for table in ("points", "july"):
            self.db.executescript(
                f"""CREATE INDEX {table}_patient ON {table} (patient);
                CREATE VIEW {table}_view AS SELECT rowid AS r, * FROM {table};
                CREATE VIEW {table}_explained AS SELECT patient, {ROWID} FROM {table}"""
            )
        for query in QUERIES:
            with self.subTest(query):
                pairs = self.rows(query.format(t="points", o="july"))
                self.assertTrue(pairs)
                self.assertEqual(pairs, [(patient, patient) for patient, _ in pairs])
                self.refuses_table("july", query.format(t="july", o="points"))

    def test_a_rowid_that_may_be_from_either_table_is_refused(self):
        for rowid in ("iif(a.x > 9, b.rowid, a.rowid)", "coalesce(a.rowid, b.rowid)"):
            self.refuses_table("july", f"SELECT {ID.format(rowid)} FROM points a, july b")
        both = "SELECT rowid r FROM points UNION ALL SELECT rowid FROM july LIMIT 99"
        self.refuses_table("july", f"SELECT {R} FROM ({both}) ORDER BY r")

    def test_an_integer_key_and_a_copy_of_a_rowid_are_anothers_too(self):
        make_table(self.db, "keyed", "r INTEGER PRIMARY KEY", [(1,)])
        self.db.execute("CREATE TABLE copied AS SELECT rowid AS r FROM july")
        for table in ("keyed", "copied"):
            self.refuses_table(table, f"SELECT {R} FROM {table}")

    def test_a_value_that_cannot_be_traced_is_refused(self):
        rowids = "json_each((SELECT json_group_array(rowid) FROM july))"
        self.refuses("cannot tell", f"SELECT {ID.format('value')} FROM {rowids}")
        self.refuses("cannot tell", f"SELECT {ID.format('row_number() OVER ()')} FROM july")

    def test_literals_and_parameters_are_taken_beside_any_table(self):
        self.assertEqual(self.value(f"SELECT {ID.format(5)} FROM july LIMIT 1"), "E")
        self.assertEqual(self.value("SELECT odx_explain(?, ?) ->> 'id'", "m", 4), "D")
        self.assertEqual(self.column(f"WITH c(r) AS (VALUES (1), (3)) SELECT {R} FROM c"), [*"AC"])

    def test_stored_rowids_are_the_fitted_tables(self):
        query = "SELECT odx_explain(?, row) ->> 'id' FROM odx_scores(?) WHERE score > 1"
        self.assertEqual(self.column(query, "m", "m"), ["E"])
        query = (
            f"SELECT neighbour_id = {ID.format('neighbour_row')} FROM odx_neighbours('m', 'july')"
        )
        self.assertEqual(self.column(query), [1] * 5)
        self.fit("j", "july", PLAIN)
        self.refuses_table("july", f"SELECT {ID.format('row')} FROM odx_scores('j')")

    def test_each_call_of_a_statement_is_judged_by_its_own_model(self):
        self.fit("j", "july", PLAIN, id="patient")
        query = """SELECT odx_explain('m', {0}.rowid), odx_explain('j', {1}.rowid),
                   odx_explain('m', 'july', b.rowid), odx_explain('m', json_object(
                   'patient', patient, 'x', b.x, 'y', b.y))
                   FROM points a JOIN july b USING (patient) WHERE patient = 'E'"""
        (answers,) = self.rows(query.format("a", "b"))
        self.assertEqual([json.loads(answer)["id"] for answer in answers], ["E"] * 4)
        self.refuses_table("july", query.format("b", "b"))
        self.refuses_table("points", "SELECT odx_explain(model, rowid) FROM points, odx_models")

    def test_a_table_of_the_same_name_in_another_database_is_another_table(self):
        query = f"SELECT {ROWID} FROM points"
        self.assertEqual(self.column(query), [*"ABCDE"])
        self.db.execute("ATTACH ':memory:' AS archive")
        for schema in ("archive", "temp"):
            self.db.execute(f"CREATE TABLE {schema}.points AS SELECT * FROM july")
            self.refuses_table(f"{schema}.points", f"SELECT {ROWID} FROM {schema}.points")
        self.refuses_table("temp.points", query)

    def test_a_view_that_is_redefined_is_judged_anew(self):
        self.db.execute("ATTACH ':memory:' AS archive")
        for table in ("points", "july"):
            self.db.execute(f"CREATE TABLE archive.{table} AS SELECT * FROM main.{table}")
        self.fit("m", "archive.points", PLAIN, id="patient")
        self.db.execute("CREATE VIEW archive.v AS SELECT rowid AS r FROM points")
        self.assertEqual(self.column(f"SELECT {R} FROM v"), [*"ABCDE"])
        self.db.executescript("DROP VIEW v; CREATE VIEW archive.v AS SELECT rowid AS r FROM july")
        self.refuses_table("archive.july", f"SELECT {R} FROM v")

    def test_a_trigger_takes_the_rowid_of_its_own_table(self):
        self.db.execute("CREATE TABLE log (id)")
        self.db.execute("DELETE FROM july WHERE rowid > 1")
        for kind in ("", "TEMP"):
            for table in ("points", "july"):
                self.db.execute(
                    f"""CREATE {kind} TRIGGER on_{table} AFTER INSERT ON {table}
                    BEGIN INSERT INTO log VALUES ({ID.format('new.rowid')}); END"""
                )
            self.db.execute("INSERT INTO points VALUES ('F', 5, 5)")
            self.refuses_table("july", "INSERT INTO july VALUES ('G', 5, 5)")
            self.db.executescript("DROP TRIGGER on_points; DROP TRIGGER on_july")
        self.assertEqual(self.column("SELECT id FROM log"), ["F", "F"])

    def test_a_statement_that_writes_is_judged_too(self):
        self.db.execute(f"CREATE TABLE kept AS SELECT {ROWID} AS id FROM points")
        self.db.execute(f"UPDATE points SET patient = lower({ROWID})")
        self.assertEqual(self.column("SELECT id FROM kept"), [*"ABCDE"])
        self.assertEqual(self.column("SELECT patient FROM points"), [*"abcde"])
        self.refuses_table("july", f"CREATE TABLE wrong AS SELECT {ROWID} FROM july")
        self.refuses_table("july", f"UPDATE july SET patient = {ROWID}")

    def test_a_loop_over_another_table_may_ask_for_a_rowid(self):
        found = [
            self.value(f"SELECT {ROWID} FROM points WHERE patient = ?", patient)
            for (patient,) in self.db.execute("SELECT patient FROM july")
        ]
        self.assertEqual(found, [*"EDCBA"])
