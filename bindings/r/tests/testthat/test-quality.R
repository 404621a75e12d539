# Each bound lies a little short of the figure that odx reaches. When a figure improves, move its
# bound up behind it.

# Names the figures that are under their floors, so that a failure shows them.
shortfalls <- function(figures, floors) {
  stopifnot(setequal(names(figures), names(floors)))
  floors <- floors[names(figures)]
  sprintf("%s: %.3f < %.3f", names(figures), figures, floors)[!(figures >= floors) %in% TRUE]
}

cell_shortfalls <- function(...) {
  shortfalls(unlist(lapply(laboratory_tables(), caught_and_named, ...)), c(
    pbc.decimal = 0.74, pbc.unit = 0.52, pbc.other_patient = 0.03,
    flchain.decimal = 0.97, flchain.unit = 0.68, flchain.other_patient = 0.10,
    crabs.decimal = 0.99, crabs.unit = 0.99, crabs.other_patient = 0.98
  ))
}

ranking_shortfalls <- function(...) {
  tables <- classified_tables()
  shortfalls(c(
    biopsy = ranking_auc(tables$biopsy, "benign", ...),
    glass = ranking_auc(tables$glass, c("WinF", "WinNF", "Veh"), ...),
    iris = ranking_auc(tables$iris, c("versicolor", "virginica"), ...)
  ), c(biopsy = 0.975, glass = 0.93, iris = 0.985))
}

alarm_shortfalls <- function(...) {
  rates <- vapply(laboratory_tables(), alarm_rate, c(alarms = 0, judged = 0), ...)
  shortfalls(
    c(quiet = 1 - rates["alarms", ], judged = min(rates["judged", ])),
    c(quiet.pbc = 0.978, quiet.flchain = 0.98, quiet.crabs = 0.975, judged = 0.97)
  )
}

class_floors <- list(
  distance = c(
    biopsy = 0.95, glass = 0.77, crabs = 0.81, pbc = 0.74, iris = 0.92,
    accuracy = 0.855, answered = 0.98, one_less_brier = 0.897, one_less_bias = 0.975
  ),
  bayes = c(
    biopsy = 0.955, glass = 0.51, crabs = 0.35, pbc = 0.74, iris = 0.91,
    accuracy = 0.71, answered = 0.97, one_less_brier = 0.848, one_less_bias = 0.968
  ),
  regression = c(
    biopsy = 0.945, glass = 0.57, crabs = 0.87, pbc = 0.74, iris = 0.82,
    accuracy = 0.805, answered = 0.98, one_less_brier = 0.87, one_less_bias = 0.962
  )
)

class_shortfalls <- function(classifier, ...) {
  figures <- sapply(classified_tables(), classification_quality, classifier = classifier, ...)
  means <- rowMeans(figures)
  shortfalls(c(
    figures["accuracy", ], means[c("accuracy", "answered")],
    one_less_brier = 1 - means[["brier"]], one_less_bias = 1 - means[["bias"]]
  ), class_floors[[classifier]])
}

skip_if_not_installed("MASS")
skip_if_not_installed("survival")

test_that("planted wrong cells are caught and named", {
  expect_identical(cell_shortfalls(), character())
})

test_that("rows of a rare class rank above the rest", {
  expect_identical(ranking_shortfalls(), character())
})

test_that("new rows are judged, and about one in a hundred raises an alarm", {
  expect_identical(alarm_shortfalls(), character())
})

test_that("each classifier is accurate, and its confidence calibrated", {
  for (classifier in names(class_floors)) {
    expect_identical(class_shortfalls(classifier), character(), label = classifier)
  }
})

test_that("weaker settings fall under the floors", {
  expect_match(cell_shortfalls(method = "knn"), "decimal", all = FALSE)
  expect_match(ranking_shortfalls(method = "lof"), "biopsy", all = FALSE)
  expect_match(alarm_shortfalls(alpha = 0.03), "quiet", all = FALSE)
  one_precedent <- class_shortfalls("distance", k = 1L, scale = "none")
  expect_match(one_precedent, "accuracy", all = FALSE)
  expect_match(one_precedent, "brier", all = FALSE)
})
