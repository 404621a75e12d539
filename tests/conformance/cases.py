"""The cases. Each is a list of steps: a verb, a table (None for the training rows), and options.

`fit`, `cbr_retain`, `cbr_prune` and `load` set the model that the later steps use. In place of a
table, `save` and `load` take a path, to which each interface adds its own ending.
"""

MODEL_VERBS = ("fit", "cbr_retain", "cbr_prune")
ID = {"id": "patient"}
CASE_BASE = {**ID, "outcome": "diagnosis", "effect": "course"}
MESSY = {"missing": {"hba1c": [0]}}


def audit(past, july, **options):
    return [
        ("fit", past, {**ID, **options}),
        ("columns", None, {}),
        ("score", None, {}),
        ("score", july, {}),
        ("explain", None, {"cutoffs": [0.8, 0.95]}),
        ("explain", july, {"columns": ["hgb", "sex"]}),
        ("cells", None, {}),
        ("cells", july, {"all": True}),
        ("neighbours", None, {}),
        ("neighbours", july, {"k": 3}),
        ("check", july, {}),
    ]


def reasoning(past, july, **options):
    return [
        ("fit", past, {**CASE_BASE, **options}),
        ("columns", None, {}),
        ("cbr_classify", None, {}),
        ("cbr_classify", july, {"votes": True}),
        ("cbr_explain", july, {}),
        ("neighbours", july, {}),
        ("evaluate", None, {}),
        ("evaluate", july, {}),
        ("cbr_competence", None, {}),
        ("cbr_competence", july, {}),
        ("cbr_retain", july, {}),
        ("cbr_classify", None, {}),
        ("cbr_prune", None, {"size": 150}),
        ("cbr_classify", past, {}),
        ("score", past, {}),
    ]


def estimating(past, july):
    return [
        ("fit", past, {**ID, "outcome": "hgb"}),
        ("cbr_classify", None, {}),
        ("cbr_classify", july, {}),
        ("cbr_explain", july, {}),
        ("neighbours", july, {}),
        ("evaluate", july, {}),
        ("cbr_retain", july, {}),
        ("cbr_classify", None, {}),
    ]


def influence(table, **options):
    return [("influence", table, {**ID, "response": "hgb", **options})]


CASES = {
    "defaults": audit("past", "july"),
    "defaults_on_text": audit("past_as_text", "july_as_text"),
    "defaults_on_a_mess": audit("messy_past", "messy_july", **MESSY),
    "text_against_numbers": audit("past", "july_as_text", method="knn"),
    "new_units": audit("past", "july_in_new_units"),
    "knn_with_options": audit(
        "past",
        "july",
        method="knn",
        k=7,
        aggregate="median",
        metric="manhattan",
        scale="minmax",
        weights={"age": 0.1 + 0.2},
        contamination=0.05,
    ),
    "lof_on_a_mess": audit("messy_past", "messy_july", method="lof"),
    "db": audit("past", "july", method="db", scale="standard"),
    "gmm": audit("past", "july", method="gmm", alpha=0.05),
    "copod": audit("past", "july", method="copod", by="diagnosis"),
    "ecod_on_a_mess": audit("messy_past", "messy_july", method="ecod"),
    "iforest_on_a_mess": audit("messy_past", "messy_july", method="iforest", trees=30),
    "autoencoder_on_a_mess": audit(
        "messy_past", "messy_july", method="autoencoder", hidden=[8, 2, 8], epochs=20
    ),
    "subgroups": audit("past", "july", by="diagnosis"),
    "distance": reasoning("past", "july"),
    "distance_on_a_mess": reasoning("messy_past", "messy_july", **MESSY),
    "bayes": reasoning("past", "july", classifier="bayes", drop_outliers=True),
    "regression": reasoning("past_as_text", "july_as_text", classifier="regression"),
    "estimates": estimating("past", "july"),
    "influence": influence("past", features=["hct", "sex", "weight"], coefficients=True),
    "influence_on_a_mess": influence("messy_past", features=["hct", "urea"], cutoff="large"),
}
