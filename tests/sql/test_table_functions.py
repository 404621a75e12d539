"""A table function gives the same rows however the query around it is planned."""

import json
import math

from support import PLAIN, SqlTest, make_table, nearest_distance, normal_rows, start_python

CALLS = [
    "odx_scores('m')",
    "odx_scores('m', 'july')",
    "odx_explanations('m')",
    "odx_explanations('m', 'july')",
    "odx_neighbours('m', 'july', '{\"k\": 2}')",
    "odx_scores('m', 'july', '{\"rows\": [9, 3, 70]}')",
    "odx_scores('m', 'seen')",
    "odx_cbr_classes('cases', 'july')",
    "odx_cbr_explanations('cases', 'july')",
    "odx_cbr_competence('cases')",
    'odx_influence(\'july\', \'{"response": "y", "features": "x", "id": "patient"}\')',
]
QUERIES = [
    "SELECT * FROM {} LIMIT 5",
    "SELECT * FROM {} LIMIT 10 OFFSET 60",
    "SELECT * FROM {} WHERE row = 70",
    "SELECT * FROM {} WHERE row = '70'",
    "SELECT * FROM {} WHERE row = 70.0",
    "SELECT * FROM {} WHERE row = 70.5",
    "SELECT * FROM {} WHERE row = NULL",
    "SELECT * FROM {} WHERE row = 99999",
    "SELECT * FROM {} WHERE row IN (3, 70, 300)",
    "SELECT * FROM {} WHERE row > 290",
    "SELECT * FROM {} WHERE row = 3 OR (row = 70 AND id IS NOT NULL) OR id = 'S2-8'",
    "SELECT * FROM {} WHERE id = 'S2-8'",
    "SELECT * FROM {} WHERE id = 's2-8' COLLATE NOCASE",
    "SELECT * FROM {} WHERE id = 7",
    "SELECT s.* FROM july JOIN {} s ON s.row = july.rowid WHERE x > 1",
    "SELECT s.* FROM july CROSS JOIN {} s ON s.row = july.rowid",
    "SELECT s.* FROM july LEFT JOIN {} s ON s.id = patient",
    "SELECT s.* FROM picks CROSS JOIN {} s ON s.id = pick + 0",
    "SELECT s.* FROM picks CROSS JOIN {} s ON s.row < pick",
    "SELECT (SELECT count(*) FROM {} WHERE row = pick) FROM picks",
]


class Plans(SqlTest):
    def setUp(self):
        super().setUp()
        self.june = normal_rows(300, seed=1)
        self.july = normal_rows(300, seed=2)
        self.july[100:103] = [(7, 0, 0), ("007", 0, 1), (7.5, 1, 0)]
        for name, rows in [("june", self.june), ("july", self.july)]:
            make_table(self.db, name, "patient, x, y, side AS (iif(x > 0, 'right', 'left'))", rows)
        make_table(self.db, "picks", "pick INTEGER", [(3,), (7,), (70,), (None,)])
        self.db.execute("CREATE VIEW seen AS SELECT * FROM july")
        self.fit("m", "june", PLAIN, id="patient")

    def change_units(self):
        self.db.execute("UPDATE july SET y = 10 * y + 50")

    def test_scores_equal_a_plain_loop_across_parts(self):
        june = [row[1:] for row in self.june]
        found = self.rows("SELECT row, score FROM odx_scores('m', 'july')")
        self.assertEqual([row for row, _ in found], list(range(1, 301)))
        for (_, score), row in zip(found, self.july):
            self.assertTrue(math.isclose(score, nearest_distance(row[1:], june), rel_tol=1e-12))

    def compare_with_whole_result(self, call):
        self.db.execute("DROP TABLE IF EXISTS whole")
        self.db.execute(f"CREATE TABLE whole AS SELECT * FROM {call}")
        for query in QUERIES:
            with self.subTest(query.format(call)):
                self.assertEqual(
                    sorted(map(repr, self.rows(query.format(call)))),
                    sorted(map(repr, self.rows(query.format("whole")))),
                )

    def test_a_join_a_limit_or_a_where_gives_rows_of_the_whole_result(self):
        self.fit("cases", "june", id="patient", outcome="side")
        for call in CALLS:
            self.compare_with_whole_result(call)

    def test_a_changed_batch_has_the_same_notes_under_any_plan(self):
        self.fit("cases", "june", id="patient", outcome="side")
        self.change_units()
        self.assertEqual(self.column("SELECT name FROM odx_check('m', 'july')"), ["y"])
        for call in ("odx_scores('m', 'july')", "odx_cbr_classes('cases', 'july')"):
            self.assertIn("odx_check", self.value(f"SELECT note FROM {call} WHERE row = 70"))
            self.compare_with_whole_result(call)

    def test_a_sound_batch_has_no_note_on_its_flagged_rows(self):
        self.db.execute("UPDATE july SET y = 50 WHERE rowid = 70")
        query = "SELECT outlier, note FROM odx_scores('m', 'july') WHERE row = 70"
        self.assertEqual(self.rows(query), [(1, None)])

    def test_arguments_may_come_from_another_table(self):
        self.fit("wide", "june", PLAIN, k=3)
        query = "SELECT model, count(*) FROM odx_neighbours(model, 'july'), odx_models GROUP BY 1"
        self.assertEqual(self.rows(query), [("m", 300), ("wide", 900)])

    def test_rowid_in_a_join_is_the_users_own(self):
        query = "SELECT count(*) FROM july JOIN odx_scores('m', 'july') ON row = rowid"
        self.assertEqual(self.value(query), 300)

    def test_a_limit_reads_only_the_start_of_a_table(self):
        self.db.execute("UPDATE july SET y = 9e999 WHERE rowid = 300")
        self.assertEqual(len(self.rows("SELECT * FROM odx_explanations('m', 'july') LIMIT 3")), 3)

    def test_inserting_results_into_their_own_source_ends(self):
        self.db.execute("INSERT INTO july SELECT id, score, 0 FROM odx_scores('m', 'july')")
        self.assertEqual(self.value("SELECT count(*) FROM july"), 600)

    def test_a_view_is_read_as_it_was_before_the_results_were_inserted(self):
        self.db.execute("CREATE TABLE done (id)")
        self.db.execute("UPDATE july SET patient = 'one patient'")
        self.db.execute(
            "CREATE VIEW waiting AS SELECT * FROM july"
            " WHERE NOT EXISTS (SELECT 1 FROM done WHERE id = patient)"
        )
        self.db.execute("INSERT INTO done SELECT id FROM odx_scores('m', 'waiting')")
        self.assertEqual(self.value("SELECT count(*) FROM done"), 300)

    def test_options_in_the_place_of_the_table_are_pointed_out(self):
        for options in ('{"threads": 1}', '{"rows": [1]}', '{"id": "S1-1"}'):
            self.refuses("options, they go after", "SELECT * FROM odx_scores('m', ?)", options)

    def test_check_says_when_it_judged_a_sample(self):
        self.db.execute(
            "CREATE VIEW long AS SELECT a.x, 10 * b.y + 50 AS y, NULL AS patient"
            " FROM july a, july b, picks, picks"
        )
        ((name, note),) = self.rows("SELECT name, note FROM odx_check('m', 'long')")
        self.assertEqual(name, "y")
        self.assertRegex(note, r"a random \d{6} of the 1440000 rows")

    def test_an_unknown_option_or_id_is_an_error(self):
        query = "SELECT * FROM odx_scores('m', 'july', ?)"
        self.refuses("colour", query, '{"colour": 1}')
        self.refuses('no row has the id "nobody"', query, '{"id": "nobody"}')
        self.refuses("whole number", query, '{"rows": ["a"]}')

    def test_options_mean_the_same_however_json_spells_them(self):
        query = "SELECT row FROM odx_scores('m', 'july', ?)"
        for options in (r'{"ro\u0077s": [9, 3]}', '{ "id" : null, "rows" : [ 9.0, 3e0 ] }'):
            self.assertEqual(self.column(query, options), [9, 3])
        for rows in ("true", "[[9]]", '{"a": 9}', "9.5", "1e19"):
            self.refuses("whole number", query, f'{{"rows": {rows}}}')
        for key in ("", "a.b", 'a"b', "a[0]", "}\\", ":,", "\N{MICRO SIGN}"):
            self.refuses("is not an option", query, json.dumps({key: 1}))

    def test_a_whole_number_finds_the_id_that_was_written_with_a_zero_fraction(self):
        self.db.execute("UPDATE july SET patient = '70.0' WHERE rowid = 5")
        join = "SELECT id FROM picks JOIN odx_scores('m', 'july') ON id = pick WHERE pick = 70"
        self.assertEqual(self.column(join), ["70.0"])
        query = "SELECT row FROM odx_scores('m', 'july', ?)"
        self.assertEqual(self.column(query, '{"id": 70}'), [5])

    def test_the_option_id_tells_seven_from_its_padded_form(self):
        query = "SELECT row FROM odx_scores('m', 'july', ?)"
        self.assertEqual(
            self.column(query, json.dumps({"id": ["007", "S2-299", 7]})), [102, 300, 101]
        )


PEAK_MEMORY = """
import resource, sys
from support import PLAIN, connect, json, make_table, normal_rows
db = connect()
make_table(db, "june", "patient, x, y", normal_rows(50, seed=1))
db.execute("SELECT odx_fit('m', 'june', ?)", [json.dumps(PLAIN)])
db.execute(f'''CREATE VIEW long AS WITH RECURSIVE n(i) AS
    (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {sys.argv[1]})
    SELECT i % 101 / 50.0 AS x, i % 103 / 50.0 AS y FROM n''')
print(db.execute("SELECT count(*) FROM odx_explanations('m', 'long')").fetchone()[0])
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


class Memory(SqlTest):
    def peak_kilobytes(self, rows):
        count, peak = map(int, start_python(PEAK_MEMORY, str(rows)).communicate()[0].split())
        self.assertEqual(count, 2 * rows)
        return peak

    def test_a_longer_table_takes_no_more_memory(self):
        # Held whole, the longer one's result would take 130 MB more.
        self.assertLess(self.peak_kilobytes(1_200_000), self.peak_kilobytes(300_000) + 30_000)
