# Figures of quality on tables that ship with R. Each is seeded.

quiet_fit <- function(...) suppressMessages(odx::odx_fit(..., threads = 2L))

laboratory_tables <- function() {
  list(
    pbc = survival::pbc[c(
      "age", "bili", "chol", "albumin", "copper", "alk.phos", "ast", "trig", "platelet", "protime"
    )],
    flchain = survival::flchain[seq(1L, 7874L, 5L), c("age", "kappa", "lambda", "creatinine")],
    crabs = MASS::crabs[c("FL", "RW", "CL", "CW", "BD")]
  )
}

# Tables whose column `y` is a class.
classified_tables <- function() {
  pbc <- survival::pbc
  list(
    biopsy = data.frame(MASS::biopsy[2:10], y = MASS::biopsy$class),
    glass = data.frame(MASS::fgl[1:9], y = MASS::fgl$type),
    crabs = data.frame(MASS::crabs[4:8], y = paste(MASS::crabs$sp, MASS::crabs$sex)),
    pbc = data.frame(pbc[5:19], y = ifelse(pbc$status == 2L, "died", "lived")),
    iris = data.frame(datasets::iris[1:4], y = datasets::iris$Species)
  )
}

# The rows of `measure(past, new)` for each of three folds.
over_folds <- function(table, measure, seed = 1L) {
  withr::local_seed(seed)
  fold <- sample(rep_len(1:3, nrow(table)))
  do.call(rbind, lapply(1:3, function(i) measure(table[fold != i, ], table[fold == i, ])))
}

# For each kind of error, the share of rows with one such cell that are flagged for that column.
caught_and_named <- function(table, ...) {
  colMeans(over_folds(stats::na.omit(table), function(past, new) {
    fit <- quiet_fit(past, features = names(table), ...)
    rows <- as.matrix(new)[sample(nrow(new), 200L, replace = TRUE), ]
    target <- cbind(1:200, sample(ncol(rows), 200L, replace = TRUE))
    value <- rows[target]
    usual <- vapply(past, stats::quantile, c(0, 0, 0), c(0.05, 0.5, 0.95))[, target[, 2L]]
    errors <- list(
      decimal = value * sample(c(10, 0.1), 200L, replace = TRUE),
      unit = value * sample(c(2.2, 1 / 2.2, 18, 1 / 18), 200L, replace = TRUE),
      other_patient = ifelse(value > usual[2L, ], usual[1L, ], usual[3L, ])
    )
    vapply(errors, function(wrong) {
      # With no `changed`, so many wrong cells could pass for a change of units.
      planted <- replace(rows, target, wrong)
      found <- suppressMessages(odx::odx_score(fit, planted, changed = character()))
      mean(found$outlier %in% TRUE & found$feature == names(table)[target[, 2L]])
    }, 0)
  }))
}

# One split of a few hundred rows has a handful of alarms, so this takes five.
alarm_rate <- function(table, ...) {
  flags <- do.call(rbind, lapply(1:5, over_folds, table = table, measure = function(past, new) {
    suppressMessages(odx::odx_score(quiet_fit(past, ...), new))["outlier"]
  }))
  c(alarms = mean(flags$outlier, na.rm = TRUE), judged = mean(!is.na(flags$outlier)))
}

# The AUC with which rows of the other classes, 5% of a table, rank above those of `usual`.
ranking_auc <- function(table, usual, ...) {
  withr::local_seed(1L)
  common <- which(table$y %in% usual)
  mean(vapply(1:5, function(draw) {
    rare <- sample(which(!table$y %in% usual), round(length(common) / 19))
    fit <- quiet_fit(table[c(common, rare), names(table) != "y"], ...)
    score <- odx::odx_score(fit)$score
    gaps <- outer(score[-seq_along(common)], score[seq_along(common)], "-")
    mean((sign(gaps) + 1) / 2)
  }, 0))
}

# `brier` is that of the confidence, as a forecast of whether the best class is right.
classification_quality <- function(table, ...) {
  found <- over_folds(table, function(past, new) {
    cases <- quiet_fit(past, outcome = "y", ...)
    proposed <- suppressMessages(odx::odx_cbr_classify(cases, new))
    data.frame(
      right = (as.character(proposed$best) == as.character(new$y)) %in% TRUE,
      proposed[c("confidence", "status")]
    )
  })
  error <- stats::na.omit(found$confidence - found$right)
  c(
    accuracy = mean(found$right), answered = mean(found$status == "ok"),
    brier = mean(error^2), bias = abs(mean(error))
  )
}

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
    accuracy = 0.71, answered = 0.87, one_less_brier = 0.848, one_less_bias = 0.968
  ),
  regression = c(
    biopsy = 0.945, glass = 0.57, crabs = 0.87, pbc = 0.74, iris = 0.82,
    accuracy = 0.805, answered = 0.945, one_less_brier = 0.87, one_less_bias = 0.962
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
