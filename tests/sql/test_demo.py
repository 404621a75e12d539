"""The demo's reader. The right answer for a table saved another way is the clean table's."""

import subprocess
import sys

from support import DEMO, EXTENSION, ROOT, SqlTest

CLEAN = "".join(DEMO.read_text(encoding="utf-8").splitlines(keepends=True)[:61])


class Demo(SqlTest):
    def setUp(self):
        self.folder = self.scratch()

    def audit(self, text, encoding="utf-8"):
        table, report = self.folder / "Bob's data.csv", self.folder / "report.html"
        table.write_bytes(text.encode(encoding))
        script = ROOT / "demo/audit.py"
        command = [sys.executable, script, EXTENSION, table, report, '{"id": "patient"}']
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=20)
        return done.returncode, done.stdout, done.stderr

    def test_the_planted_error_is_listed_and_the_report_written(self):
        status, output, errors = self.audit(CLEAN)
        self.assertEqual((status, errors), (0, ""))
        self.assertRegex(output, r"60 rows: (?s:.*)\n42 +P0042 .* potassium is 47")
        self.assertIn("P0042", (self.folder / "report.html").read_text(encoding="utf-8"))

    def test_the_visits_show_a_weight_that_only_its_history_tells_is_wrong(self):
        visits = (ROOT / "demo/visits.csv").read_text(encoding="utf-8")
        self.assertRegex(self.audit(visits)[1], "P021 .* weight is 68.1; this patient had 88.6")

    def test_other_ways_of_saving_give_the_clean_result(self):
        clean = self.audit(CLEAN)
        for way, text in {
            "CR": CLEAN.replace("\n", "\r"),
            "tabs": CLEAN.replace(",", "\t"),
            "German Excel": "\ufeff" + CLEAN.translate({44: ";", 46: ",", 10: "\r\n"}),
            "blank lines": "\n" + CLEAN.replace("\n", "\n\n"),
        }.items():
            self.assertEqual(self.audit(text), clean, way)

    def test_repeated_names_are_kept_apart(self):
        self.assertIn("P0042", self.audit(CLEAN.replace("weight", "AGE", 1))[1])

    def test_an_unreadable_file_gets_one_line_that_names_the_cause(self):
        for words, text, encoding in [
            ("not UTF-8", CLEAN, "utf-16"),
            ("not UTF-8", CLEAN, "utf-16-le"),
            ("not UTF-8", CLEAN.replace("urea", "urée"), "cp1252"),
            ("Line 3 .* title", "Ward export\n\n" + CLEAN, "utf-8"),
            ("Line 6 has", CLEAN.replace("P0005", "P0005,x"), "utf-8"),
            ("Line 6 .* quotes", CLEAN.replace("P0005", '"P0005'), "utf-8"),
            ("empty", "", "utf-8"),
        ]:
            status, output, errors = self.audit(text, encoding)
            self.assertEqual((status, output, errors.count("\n")), (1, "", 1), errors)
            self.assertRegex(errors, words)
