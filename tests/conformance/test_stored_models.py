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
from stored_models import STORED, unpacked_folders, with_paths
from tables import as_typed
from upgrades import FIT_GRADES, GRADES, UPGRADES, upkeep


def is_same(cell, recorded):
    """Another system's maths library may differ in the last bits."""
    if isinstance(cell, float) and isinstance(recorded, float):
        return math.isclose(cell, recorded, rel_tol=1e-9, abs_tol=1e-12)
    return cell == recorded


def is_replaced(folder, kind):
    """Format 1's auto and gmm, which its case bases use too, are fitted again when opened."""
    return folder.name.startswith("format-1") and kind.split("_")[0] not in ("knn", "lof", "db")


def kept_part(result):
    """What a new detector or calibration leaves as it was: the cells, and the raw votes."""
    if "confidence" in result:
        raw = "share_" if any(name.startswith("share_") for name in result) else "vote_"
        kept = ("id", "patients", "cases_", raw)
        return {n.replace(raw, "share_"): result[n] for n in result if n.startswith(kept)}
    if "sensitivity" in result:
        return {name: result[name] for name in ("class", "baseline")}
    if "inconsistent" in result:
        return {name: result[name] for name in result if name != "inconsistent"}
    if "contribution" in result:
        cells = zip(result["id"], result["feature"], result["value"], result["category"])
        lines = sorted(cells, key=lambda line: (str(line[0]), line[1], str(line[2:])))
        return dict(zip(["id", "feature", "value", "category"], zip(*lines)))
    return {"id": result["id"]} if "score" in result else result


def less_shares(result):
    """For a model with a rare class, whose densities naive Bayes now shrinks."""
    return {name: cells for name, cells in result.items() if not name.startswith("share_")}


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
                        found = results[kind][-len(recorded) :]
                        if is_replaced(folder, kind):
                            found, recorded = map(kept_part, found), map(kept_part, recorded)
                        if (folder.name, kind) == ("format-1", "bayes"):
                            found, recorded = map(less_shares, found), map(less_shares, recorded)
                        self.compare(found, recorded)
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

    def test_case_bases_lead_with_nearly_the_same_classes(self):
        with tempfile.TemporaryDirectory() as scratch:
            pairs = []
            for folder, record in unpacked_folders(scratch):
                if not is_replaced(folder, "distance"):
                    continue
                cases = with_paths(record["cases"], "load", folder)
                results = self.run_cases(cases, record["tables"], folder)
                for kind, recorded in record["results"].items():
                    for now, then in zip(results[kind][-len(recorded) :], recorded):
                        if "confidence" in then:
                            pairs += zip(now["best"], then["best"], strict=True)
        self.assertGreater(sum(now == then for now, then in pairs), 0.95 * len(pairs))

    def test_models_that_are_saved_again_give_them_too(self):
        self.check(
            lambda record, folder: saved_again(record["cases"], folder),
            lambda record, folder: record["results"],
        )

    def test_a_retain_and_a_pruning_give_what_the_release_gave(self):
        retained = {}
        for path in UPGRADES.glob("*-retained.json.xz"):
            retained.update(json.loads(lzma.decompress(path.read_bytes())))

        def comparable(steps, folder):
            """Format 1's prunings did not spare rare classes, so only their columns compare."""
            end = -2 if folder.name.startswith("format-1") else None
            return {kind: steps[kind][:end] for kind in steps}

        self.check(
            lambda record, folder: saved_again(comparable(upkeep(record), folder), folder),
            lambda record, folder: comparable(retained[folder.name], folder),
        )


class FilesInC(StoredModels, unittest.TestCase):
    def run_cases(self, cases, tables, folder):
        return through_c.run(cases, tables)

    def check_fitted_again_once(self, stored, tables, fit):
        """Returns the scores, which must be those of a new fit."""

        def notes_of_loading(path):
            session.step("load", str(path), {})
            return through_c.odx.odx_context_note_count(session.context)

        with tempfile.TemporaryDirectory() as scratch, through_c.Session(tables) as session:
            session.step(*fit)
            afresh = session.step("score", None, {})
            self.assertEqual(notes_of_loading(stored), 1)
            self.assertEqual(session.step("score", None, {}), afresh)
            session.step("save", f"{scratch}/again", {})
            self.assertEqual(notes_of_loading(f"{scratch}/again"), 0)
            self.assertEqual(session.step("score", None, {}), afresh)
        return afresh

    def test_lof_of_few_distinct_rows_is_fitted_again_once_with_a_note(self):
        scores = self.check_fitted_again_once(
            UPGRADES / "lof_grades", {"grades": GRADES}, FIT_GRADES
        )
        self.assertEqual(scores["outlier"][-1], 1)

    def test_a_replaced_detector_is_fitted_again_once_with_a_note(self):
        for method in ("auto", "gmm"):
            options = {
                "id": "patient",
                "features": ["sex", "hgb", "hct", "glucose"],
                "method": method,
            }
            stored = STORED / "format-1" / method
            self.check_fitted_again_once(
                stored, {"past": as_typed(0, 60)}, ("fit", "past", options)
            )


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
