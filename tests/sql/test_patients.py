"""However SQL asks for a row, it gets what one call on the whole table gives."""

import json
import random

from support import SqlTest, make_table

COLUMNS = "patient, day INTEGER, test TEXT, value REAL"
LEVELS = {"sodium": 140, "weight": 75, "creatinine": 1}


def lines(patients, seed, visits=6):
    """In the order of time, so that each patient's lines are spread over the table."""
    draw = random.Random(seed)
    own = {(p, test): draw.lognormvariate(0, 0.15) for p in patients for test in LEVELS}
    return [
        (p, 14 * visit, test, round(level * own[p, test] * draw.lognormvariate(0, 0.02), 2))
        for visit in range(visits)
        for p in patients
        for test, level in LEVELS.items()
    ]


class WholePatients(SqlTest):
    def setUp(self):
        super().setUp()
        self.prepare()

    def prepare(self):
        make_table(self.db, "past", COLUMNS, lines(range(100, 160), 1))
        make_table(self.db, "new", COLUMNS, lines(range(200, 230), 2))
        # To the core these are one patient, and to SQL's = they are not.
        self.db.execute("UPDATE new SET patient = ' 200.0' WHERE patient = 200 AND day > 14")
        self.db.execute("UPDATE new SET value = value * 1.3 WHERE rowid = 182")
        self.fit("m", "past")

    def whole(self, table="new"):
        """JSON rows reach the core in one piece."""
        found = self.rows(f"SELECT patient, day, test, value FROM {table} ORDER BY rowid")
        rows = [dict(zip(("patient", "day", "test", "value"), row)) for row in found]
        return self.column("SELECT score FROM odx_scores('m', ?)", json.dumps(rows))

    def scalars(self):
        return self.column("SELECT odx_score('m', 'new', rowid) FROM new ORDER BY rowid")

    def test_a_score_depends_on_the_patients_other_lines(self):
        alone = self.value(
            """SELECT odx_score('m', json_object('patient', patient, 'day', day, 'test', test,
                                                 'value', value)) FROM new WHERE rowid = 182"""
        )
        self.assertGreater(self.whole()[181], alone + 3)

    def test_every_way_of_asking_agrees(self):
        expected = self.whole()
        for sql in [
            "SELECT score FROM odx_scores('m', 'new')",
            "SELECT odx_score('m', 'new', rowid) FROM new",
            "SELECT odx_explain('m', 'new', rowid) ->> 'score' FROM new",
            "SELECT score FROM new CROSS JOIN odx_scores('m', 'new') ON row = new.rowid",
            "SELECT (SELECT score FROM odx_scores('m', 'new') WHERE row = new.rowid) FROM new",
        ]:
            with self.subTest(sql):
                for got, score in zip(self.column(sql), expected, strict=True):
                    self.assertAlmostEqual(got, score, places=10)
        chosen = """SELECT row, score FROM odx_scores('m', 'new', '{"rows": [182, 7]}')"""
        self.assertEqual(self.rows(chosen), [(182, expected[181]), (7, expected[6])])
        features = self.json("SELECT odx_explain('m', 'new', 182)")["features"]
        self.assertEqual([line["feature"] for line in features], ["weight"])

    def test_a_table_in_the_order_of_its_patients_is_parted_between_them(self):
        self.db.execute("CREATE TABLE sorted AS SELECT * FROM new ORDER BY patient + 0, day")
        self.db.execute("CREATE VIEW seen AS SELECT * FROM sorted")
        expected = self.whole("sorted")
        self.assertEqual(self.column("SELECT score FROM odx_scores('m', 'sorted')"), expected)
        self.assertEqual(self.column("SELECT score FROM odx_scores('m', 'seen')"), expected)

    def test_a_change_to_another_line_is_seen_and_so_is_its_rollback(self):
        before = self.scalars()
        self.db.execute("BEGIN")
        self.db.execute("UPDATE new SET patient = 201 WHERE patient = 200")
        self.assertEqual(self.scalars(), self.whole())
        self.assertNotEqual(self.scalars(), before)
        self.db.execute("ROLLBACK")
        self.assertEqual(self.scalars(), before)

    def test_a_change_by_another_connection_is_seen(self):
        other = self.open(self.use_file())
        self.prepare()
        before = self.scalars()
        other.execute("DELETE FROM new WHERE patient = 201 AND day > 0")
        self.assertEqual(self.scalars(), self.whole())
        self.assertNotEqual(self.scalars()[3], before[3])

    def test_a_line_is_scored_as_its_own_statement_wrote_it(self):
        scores = self.column(
            """UPDATE new SET value = value * 10 WHERE patient = 201 AND day = 0
               RETURNING odx_score('m', 'new', rowid)"""
        )
        self.assertEqual(scores[-1], self.whole()[5])

    def test_scalars_on_every_line_take_steps_in_proportion_to_the_table(self):
        def steps(visits):
            self.db.execute("DROP TABLE new")
            make_table(self.db, "new", COLUMNS, lines(range(5), 3, visits))
            counted = []
            self.db.set_progress_handler(lambda: counted.append(1), 10)
            self.scalars()
            self.db.set_progress_handler(None, 0)
            return len(counted)

        self.assertLess(steps(80), 6 * steps(20))
