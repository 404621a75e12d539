"""Ids and numbers mean the same whatever type SQLite holds them in."""

import json

from support import PLAIN, SqlTest, make_table

CALLS = ["odx_scores('m')", "odx_scores('m', 't')", "odx_scores('m', 'v')"]


class Ids(SqlTest):
    def setUp(self):
        super().setUp()
        ids = ["42", "042", 43, "P44\u00a0", "NA", None]
        make_table(self.db, "t", "patient, x, y", [(id, i * i, 0) for i, id in enumerate(ids)])
        self.db.execute("CREATE VIEW v AS SELECT * FROM t")
        self.db.execute("UPDATE t SET y = 1 WHERE rowid = 6")
        make_table(self.db, "ward", "number INTEGER, name TEXT", [(42, "43"), (None, "P44")])
        self.fit("m", "t", PLAIN, id="patient")

    def test_where_matches_ids_as_the_core_does(self):
        for condition, expected in [
            ("id = 42", ["42"]),
            ("id = 42.0", ["42"]),
            ("id = '042'", ["042"]),
            ("id = '43'", ["43"]),
            ("id = 'P44'", ["P44\u00a0"]),
            ("id = NULL", []),
            ("id = ''", []),
            ("id IN (42, '42', ' 42', 'P44')", ["42", "P44\u00a0"]),
            ("id = 42 OR id = '42'", ["42"]),
            ("id IN (SELECT number FROM ward)", ["42"]),
            ("id IN (SELECT name FROM ward)", ["43", "P44\u00a0"]),
            ("id = 42 AND id IN (42, 43)", ["42"]),
        ]:
            for call in CALLS:
                with self.subTest(f"{call} {condition}"):
                    found = self.column(f"SELECT id FROM {call} WHERE {condition}")
                    self.assertEqual(list(map(str, found)), expected)

    def test_a_join_matches_ids_as_the_core_does(self):
        for call in CALLS:
            for join, expected in [
                ("ward JOIN {} ON id = number", ["42"]),
                ("{} JOIN ward ON name = id", ["43", "P44\u00a0"]),
                ("ward LEFT JOIN {} ON id = name", ["43", "P44\u00a0"]),
            ]:
                with self.subTest(join.format(call)):
                    found = self.column(f"SELECT id FROM {join.format(call)}")
                    self.assertEqual(list(map(str, found)), expected)

    def test_a_row_and_an_id_must_both_match(self):
        query = "SELECT count(*) FROM odx_scores('m', 't') WHERE row = ? AND id = 42"
        self.assertEqual([self.value(query, row) for row in (1, 2)], [1, 0])

    def test_the_option_id_finds_an_id_with_blanks_around_it(self):
        for table in (None, "t", "v"):
            found = self.column("SELECT id FROM odx_scores('m', ?, ?)", table, '{"id": "P44"}')
            self.assertEqual(found, ["P44\u00a0"])


class MixedColumn(SqlTest):
    def values(self, table):
        return self.column("SELECT value FROM odx_explanations('m', ?) WHERE feature = 'x'", table)

    def test_a_typed_number_stays_that_number_among_decimal_commas(self):
        cells = ["1,5", "2,25", "0,75", "3,5", "1.250,5", "2.500", 1.125, 2]
        numbers = [1.5, 2.25, 0.75, 3.5, 1250.5, 2500, 1.125, 2]
        make_table(self.db, "t", "x, y", [(cell, i) for i, cell in enumerate(cells)])
        for options in ({}, {"decimal": ","}):
            self.fit("m", "t", PLAIN, **options)
            rows = json.dumps([{"x": cell, "y": 0} for cell in cells])
            for table in (None, "t", rows):
                self.assertEqual(self.values(table), numbers)
            self.assertEqual(self.values('{"x": 1.125, "y": 0}'), [1.125])
            self.assertEqual(self.column("SELECT row FROM odx_scores('m')"), [*range(1, 9)])

    def test_typed_numbers_say_nothing_of_the_marks_in_the_texts(self):
        cells = [i + 0.5 for i in range(100)] + ["1,5", "2,75", "1,125"]
        make_table(self.db, "t", "x, y", [(cell, i) for i, cell in enumerate(cells)])
        self.fit("m", "t", PLAIN)
        self.assertEqual(self.values(None)[-4:], [99.5, 1.5, 2.75, 1.125])
