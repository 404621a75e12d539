"""The sqlite3 shell, and the manual."""

import json
import re

from support import DEMO, ROOT, SqlTest, shell

AUDIT = f"""
.import --csv "{DEMO}" patients
SELECT 1 WHERE odx_fit('labs', 'patients', '{{"id": "patient"}}') IS NULL;
"""


class Shell(SqlTest):
    def run_shell(self, script, folder=None):
        done = shell(script, cwd=folder)
        # The shell closes with sqlite3_close, and complains here if a statement is still kept.
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout.splitlines()

    def test_an_imported_file_is_explained_and_the_database_closes(self):
        lines = self.run_shell(
            AUDIT + "SELECT odx_explain(model, rowid) FROM patients, odx_models;"
        )
        answer = json.loads(lines[41])
        self.assertEqual(len(lines), 400)
        self.assertEqual(
            (answer["id"], answer["feature"], answer["outlier"]), ("P0042", "potassium", True)
        )

    def test_the_database_closes_when_a_users_table_is_named_odx_models(self):
        query = "SELECT json_extract(odx_explain('labs', 42), '$.id');"
        self.assertEqual(self.run_shell("CREATE TABLE odx_models (x);" + AUDIT + query), ["P0042"])

    def test_a_page_and_a_model_go_to_files_and_back(self):
        folder = self.scratch()
        script = """
            SELECT writefile('labs.html', odx_report('labs')) > 0;
            SELECT writefile('labs.odx', odx_export('labs')) > 0;
            SELECT json_extract(odx_import('again', readfile('labs.odx')), '$.rows');"""
        self.assertEqual(self.run_shell(AUDIT + script, folder), ["1", "1", "400"])
        self.assertTrue("P0042" in (folder / "labs.html").read_text(encoding="utf-8"))


class Manual(SqlTest):
    def setUp(self):
        super().setUp()
        self.page = (ROOT / "docs/sql.md").read_text(encoding="utf-8")
        self.tables = self.column("SELECT name FROM pragma_module_list WHERE name GLOB 'odx_*'")

    def test_every_function_has_an_example(self):
        examples = "".join(re.findall(r"^```sql\n(.*?)^```", self.page, re.MULTILINE | re.DOTALL))
        scalars = self.column("SELECT name FROM pragma_function_list WHERE name GLOB 'odx_*'")
        self.assertLessEqual({"odx_fit", "odx_scores"}, {*scalars, *self.tables})
        self.assertEqual(
            [n for n in scalars + self.tables if not re.search(rf"\b{n}\b", examples)], []
        )

    def test_every_column_is_listed(self):
        for table in self.tables:
            names = self.column("SELECT name FROM pragma_table_info(?)", table)
            self.assertTrue(", ".join(names) in self.page, f"{table}: {', '.join(names)}")

    def test_the_version_is_the_headers(self):
        header = (ROOT / "include/odx/odx.h").read_text(encoding="utf-8")
        self.assertIn(f'#define ODX_VERSION "{self.value("SELECT odx_version()")}"', header)
