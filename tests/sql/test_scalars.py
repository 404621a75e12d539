"""The functions that answer for one row. The distances are worked out by hand."""

import json
import math
import sqlite3

from support import PLAIN, SqlTest, make_table, normal_rows


class OneRow(SqlTest):
    def setUp(self):
        super().setUp()
        self.summary = self.add_points()

    def test_fit_gives_a_summary(self):
        expected = {"model": "m", "source": "points", "method": "knn", "rows": 5, "id": "patient"}
        self.assertEqual({key: self.summary[key] for key in expected}, expected)

    def test_a_row_is_not_its_own_neighbour(self):
        scores = self.column("SELECT odx_score('m', 'points', rowid) FROM points")
        self.assertEqual(scores, [1, 1, 1, 1, 10])

    def test_the_short_form_joins_with_the_list_of_models(self):
        answers = self.column("SELECT odx_explain(model, rowid) FROM points, odx_models")
        last = json.loads(answers[-1])
        self.assertEqual(len(answers), 5)
        self.assertEqual(
            [last[key] for key in ("row", "id", "score", "feature", "source")],
            [5, "E", 10, "y", "points"],
        )
        parts = [
            (f["feature"], f["value"], f["expected"], f["deviation"]) for f in last["features"]
        ]
        self.assertEqual(parts, [("y", 10, 0, 10), ("x", 3, 3, 0)])

    def test_a_json_row_is_a_new_row_with_no_source(self):
        answer = self.json("SELECT odx_explain('m', json_object('y', 4, 'x', 6, 'extra', 'z'))")
        self.assertEqual((answer["score"], answer["row"], answer["source"]), (5, None, None))

    def test_a_row_of_another_table_is_matched_by_name_in_either_case(self):
        make_table(self.db, "july", "Y, other, X", [(4, "z", -3)])
        answer = self.json("SELECT odx_explain('m', 'JULY', rowid) FROM july")
        self.assertEqual((answer["score"], answer["source"]), (5, "july"))

    def test_a_row_with_no_values_has_no_score(self):
        empty = '{"x": null, "y": "NA"}'
        self.assertIsNone(self.value("SELECT odx_score('m', ?)", empty))
        answer = self.json("SELECT odx_explain('m', ?)", empty)
        self.assertEqual((answer["status"], answer["outlier"]), ("insufficient_data", None))

    def test_options_follow_each_form_of_row(self):
        for row in ("5", "'points', 5", "json_object('x', 3, 'y', 9)"):
            answer = self.json(f"SELECT odx_explain('m', {row}, ?)", '{"columns": ["x"]}')
            self.assertEqual([part["feature"] for part in answer["features"]], ["x"], row)

    def test_an_unknown_option_names_the_function_that_was_called(self):
        for name in ("odx_explain", "odx_score"):
            call = f"SELECT {name}('m', 'points', 5, json_object('colour', 1))"
            self.refuses(f'"colour" is not an option of {name};', call)

    def test_a_rowid_may_be_a_whole_real_or_digits(self):
        for rowid in (5.0, "5"):
            self.assertEqual(self.json("SELECT odx_explain('m', ?)", rowid)["id"], "E")

    def test_the_answer_nests_as_json_and_its_reals_stay_reals(self):
        self.assertEqual(self.json("SELECT json_array(odx_explain('m', 5))")[0]["id"], "E")
        self.assertEqual(self.value("SELECT json_extract(odx_explain('m', 5), '$.score') / 4"), 2.5)

    def test_json_holds_every_bit_of_the_table_functions_numbers(self):
        make_table(self.db, "noise", "patient, x, y", normal_rows(200, seed=1))
        self.fit("n", "noise", id="patient")
        answers = [json.loads(a) for a in self.column("SELECT odx_explain('n', rowid) FROM noise")]
        self.assertEqual(
            [(answer["score"], answer["p_value"]) for answer in answers],
            self.rows("SELECT score, p_value FROM odx_scores('n', 'noise')"),
        )
        self.assertEqual(
            [(f["value"], f["contribution"]) for answer in answers for f in answer["features"]],
            self.rows("SELECT value, contribution FROM odx_explanations('n', 'noise')"),
        )

    def test_any_text_comes_back_from_json_as_it_was(self):
        text = 'a"b\\c\n\t</script>größe 😀'
        row = json.dumps({"patient": text, "x": 0, "y": 0})
        self.assertEqual(self.json("SELECT odx_explain('m', ?)", row)["id"], text)

    def test_text_that_is_not_utf8_is_named(self):
        self.db.execute("UPDATE points SET patient = CAST(x'4DFC6C6C6572' AS TEXT) WHERE rowid = 5")
        self.refuses('row 5 of "patient" is not UTF-8', "SELECT odx_explain('m', 5)")

    def test_two_neighbours_split_the_score(self):
        self.fit("two", "points", PLAIN, k=2)
        answer = self.json("SELECT odx_explain('two', 5)")
        self.assertAlmostEqual(answer["score"], (10 + math.sqrt(101)) / 2, places=12)
        self.assertAlmostEqual(answer["features"][1]["contribution"], 0.5 / math.sqrt(101), 12)


class BadInput(SqlTest):
    def setUp(self):
        super().setUp()
        self.add_points()

    def test_each_mistake_says_what_to_change(self):
        for words, call in [
            ("no model named 'labs'; odx_models lists 'm'", "odx_explain('labs', 1)"),
            ("no row with the rowid 6", "odx_explain('m', 6)"),
            ("whole number, not '1.5'", "odx_explain('m', 1.5)"),
            ("whole number, not 'points'", "odx_explain('m', 'points')"),
            (r"write odx_score\(model, 'patients', rowid\)", "odx_score('m', 1)"),
            ("needs the table", "odx_cbr_classify('m', 1)"),
            ("no table or view named 'nope'", "odx_score('m', 'nope', 1)"),
            ("no table or view named 'SELECT", "odx_fit('n', 'SELECT * FROM points')"),
            ("no table or view", "odx_fit('n', 'points\"; DROP TABLE points; --')"),
            ('no column "y"', "odx_score('m', json_object('x', 1))"),
            ("not valid JSON", "odx_score('m', '{x: 1}')"),
            ("not valid JSON", """odx_score('m', '{"x": 1e999, "y": 0}')"""),
            ("key 'x' twice", """odx_score('m', '{"x": 1, "x": 2, "y": 0}')"""),
            ("'x' must be a number", """odx_score('m', '{"x": [1], "y": 0}')"""),
            ("takes one JSON row", """odx_score('m', '[{"x": 1, "y": 0}, {"x": 1, "y": 0}]')"""),
            ("for the table functions", """odx_explain('m', 1, '{"rows": [2]}')"""),
            ("must be a JSON object", "odx_fit('n', 'points', 'k=5')"),
            ("must be a JSON object", "odx_fit('n', 'points', '[1]')"),
            ("key 'k' twice", """odx_fit('n', 'points', '{"k": 1, "k": 2}')"""),
            ("kay", """odx_fit('n', 'points', '{"kay": 1}')"""),
            ("k = 20", """odx_fit('n', 'points', '{"method": "knn", "k": 20}')"""),
            ("replace must be true or false", """odx_fit('n', 'points', '{"replace": "yes"}')"""),
            ("must not be empty", "odx_fit('', 'points')"),
            ("zero byte", "odx_fit('m' || char(0) || 'x', 'points')"),
            ("must be a text, but it is a number", "odx_fit(1, 'points')"),
            ("must be a text, but it is a BLOB", "odx_fit('n', 'points', x'7B7D')"),
            (r"takes the arguments \(model, table", "odx_fit('points')"),
            ("outcome", "odx_cbr_classify('m', 'points', 1)"),
        ]:
            with self.subTest(call):
                self.refuses(words, f"SELECT {call}")
        self.assertEqual(self.column("SELECT model FROM odx_models"), ["m"])

    def test_a_null_name_is_an_error(self):
        for call in [
            "odx_fit(NULL, 'points')",
            "odx_fit('n', NULL)",
            "odx_drop(NULL)",
            "odx_score(NULL, 'points', 1)",
            "odx_score('m', NULL, 1)",
            "odx_explain(NULL, 1)",
            "odx_cbr_classify(NULL, 'points', 1)",
            "odx_report(NULL)",
            "odx_influence_report(NULL, '{}')",
            "odx_cbr_retain(NULL, 'points')",
            "odx_cbr_retain('m', NULL)",
            "odx_cbr_prune(NULL, 'n', '{}')",
            "odx_cbr_prune('m', NULL, '{}')",
            "odx_export(NULL)",
            "odx_import(NULL, odx_export('m'))",
            "odx_import('n', NULL)",
            "* FROM odx_scores(NULL)",
            "* FROM odx_scores",
            "* FROM odx_check('m', NULL)",
            "* FROM odx_influence(NULL, '{}')",
        ]:
            with self.subTest(call):
                self.refuses("NULL", f"SELECT {call}")

    def test_a_null_rowid_points_to_the_table_functions(self):
        for call in ["odx_explain('m', NULL)", "odx_score('m', 'points', NULL)"]:
            self.refuses("view.*odx_scores", f"SELECT {call}")

    def test_null_options_are_the_defaults(self):
        self.assertEqual(self.value("SELECT odx_score('m', 'points', 5, NULL)"), 10)
        self.assertEqual(self.json("SELECT odx_explain('m', 5, NULL)")["score"], 10)
        self.assertEqual(self.value("SELECT max(score) FROM odx_scores('m', NULL, NULL)"), 10)

    def test_infinity_is_named_by_rowid_and_column(self):
        self.db.execute("INSERT INTO points (rowid, patient, x, y) VALUES (77, 'F', 1, 9e999)")
        self.refuses('(?=.*row 77)(?=.*"y")', "SELECT * FROM odx_scores('m', 'points')")
        self.db.execute("UPDATE points SET y = 'NA' WHERE rowid = 1")
        self.refuses('(?=.*row 77)(?=.*"y")', "SELECT odx_fit('n', 'points', ?)", json.dumps(PLAIN))

    def test_input_past_a_limit_is_too_big(self):
        for depth in (40, 100_000):
            deep = '{"a":' * depth + "1" + "}" * depth
            query = "SELECT odx_fit('n', 'points', ?)"
            self.refuses("nested", query, deep, code=sqlite3.SQLITE_TOOBIG)
        sparse = json.dumps([{f"c{i}": 1} for i in range(5000)])
        self.refuses(
            "put them in a table",
            "SELECT * FROM odx_scores('m', ?)",
            sparse,
            code=sqlite3.SQLITE_TOOBIG,
        )

    def test_a_view_that_reads_itself_is_refused(self):
        self.db.execute(
            "CREATE VIEW loop AS SELECT score AS x, 0 AS y FROM odx_scores('m', 'loop')"
        )
        self.refuses("nested too deeply", "SELECT * FROM loop")
