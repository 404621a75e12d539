"""The models that earlier builds stored still open, and give the results recorded with them."""

import json
import math
import shutil
import tempfile
import unittest
from pathlib import Path

import through_c
import through_r
import through_sql
from stored_models import STORED, with_paths


def is_same(cell, recorded):
    """Another system's maths library may differ in the last bits."""
    if isinstance(cell, float) and isinstance(recorded, float):
        return math.isclose(cell, recorded, rel_tol=1e-9, abs_tol=1e-12)
    return cell == recorded


class StoredModels(unittest.TestCase):
    def copies(self):
        """Each folder or archive of models, in a scratch folder of its name."""
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        for stored in sorted(STORED.iterdir()):
            folder = Path(scratch.name, stored.name)
            (shutil.copytree if stored.is_dir() else shutil.unpack_archive)(stored, folder)
            yield folder

    def check(self, run):
        folders = list(self.copies())
        self.assertTrue(folders)
        for folder in folders:
            record = json.loads((folder / "results.json").read_text(encoding="utf-8"))
            results = run(with_paths(record["cases"], "load", folder), record["tables"], folder)
            for kind, recorded in record["results"].items():
                with self.subTest(format=folder.name, kind=kind):
                    self.compare(results[kind], recorded)

    def compare(self, results, recorded_results):
        for result, recorded in zip(results, recorded_results, strict=True):
            for name, cells in recorded.items():
                pairs = zip(result[name], cells, strict=True)
                self.assertEqual([pair for pair in pairs if not is_same(*pair)], [], name)

    def test_files_open_in_c(self):
        self.check(lambda cases, tables, folder: through_c.run(cases, tables))

    def test_rds_files_open_in_r(self):
        self.check(lambda cases, tables, folder: through_r.run(cases, tables))

    def test_databases_open_in_sqlite(self):
        def run(cases, tables, folder):
            return through_sql.run(cases, tables, folder / "models.db")

        self.check(run)
