"""The models that earlier builds stored still open, and give the results recorded with them."""

import json
import lzma
import math
import struct
import subprocess
import tempfile
import unittest

import through_c
import through_r
import through_sql
from stored_models import unpacked_folders, with_paths
from upgrades import FIT_GRADES, GRADES, RETAINED, UPGRADES, upkeep


def is_same(cell, recorded):
    """Another system's maths library may differ in the last bits."""
    if isinstance(cell, float) and isinstance(recorded, float):
        return math.isclose(cell, recorded, rel_tol=1e-9, abs_tol=1e-12)
    return cell == recorded


def saved_again(cases, folder):
    """Each case on its stored model, once that has been saved in the present format and loaded."""

    def steps(kind):
        use = ("columns", None, {})  # R opens an RDS at its first use.
        old, new = str(folder / kind), str(folder / f"{kind}-again")
        return [("load", old, {}), use, ("save", new, {"again": True}), ("load", new, {})]

    return {kind: steps(kind) + cases[kind] for kind in cases}


class StoredModels:
    """The checks, for an interface that gives `run_cases`."""

    def check(self, prepare, expected):
        checked = 0
        with tempfile.TemporaryDirectory() as scratch:
            for folder, record in unpacked_folders(scratch):
                cases = prepare(record, folder)
                results = self.run_cases(cases, record["tables"], folder) if cases else {}
                for kind, recorded in expected(record, folder).items():
                    checked += 1
                    with self.subTest(format=folder.name, kind=kind):
                        self.compare(results[kind][-len(recorded) :], recorded)
        self.assertGreater(checked, 0)

    def compare(self, results, recorded_results):
        for result, recorded in zip(results, recorded_results, strict=True):
            for name, cells in recorded.items():
                pairs = zip(result[name], cells, strict=True)
                self.assertEqual([pair for pair in pairs if not is_same(*pair)], [], name)

    def test_models_give_their_recorded_results(self):
        self.check(
            lambda record, folder: with_paths(record["cases"], "load", folder),
            lambda record, folder: record["results"],
        )

    def test_models_that_are_saved_again_give_them_too(self):
        self.check(
            lambda record, folder: saved_again(record["cases"], folder),
            lambda record, folder: record["results"],
        )

    def test_a_retain_and_a_pruning_give_what_the_release_gave(self):
        retained = json.loads(lzma.decompress(RETAINED.read_bytes()))
        self.check(
            lambda record, folder: saved_again(upkeep(record), folder),
            lambda record, folder: retained[folder.name],
        )


class FilesInC(StoredModels, unittest.TestCase):
    def run_cases(self, cases, tables, folder):
        return through_c.run(cases, tables)

    def test_lof_of_few_distinct_rows_is_fitted_again_once_with_a_note(self):
        def notes_of_loading(path):
            session.step("load", str(path), {})
            return through_c.odx.odx_context_note_count(session.context)

        with tempfile.TemporaryDirectory() as scratch:
            with through_c.Session({"grades": GRADES}) as session:
                session.step(*FIT_GRADES)
                afresh = session.step("score", None, {})
                self.assertEqual(afresh["outlier"][-1], 1)
                self.assertEqual(notes_of_loading(UPGRADES / "lof_grades"), 1)
                self.assertEqual(session.step("score", None, {}), afresh)
                session.step("save", f"{scratch}/again", {})
                self.assertEqual(notes_of_loading(f"{scratch}/again"), 0)
                self.assertEqual(session.step("score", None, {}), afresh)


class RdsFilesInR(StoredModels, unittest.TestCase):
    def run_cases(self, cases, tables, folder):
        return through_r.run(cases, tables)

    def test_a_model_that_was_used_is_saved_in_the_present_format(self):
        with tempfile.TemporaryDirectory() as scratch:
            folder, record = next(unpacked_folders(scratch))
            script = """
                model <- readRDS("auto.rds")
                invisible(odx::odx_score(model))
                saveRDS(model, "again.rds")
                writeBin(readRDS("again.rds")$bytes, "again.odx")
            """
            subprocess.run(["Rscript", "-e", script], cwd=folder, check=True)
            [version] = struct.unpack_from("<I", (folder / "again.odx").read_bytes(), 8)
            self.assertGreater(version, 1)


class DatabasesInSqlite(StoredModels, unittest.TestCase):
    def run_cases(self, cases, tables, folder):
        return through_sql.run(cases, tables, folder / "models.db")
