# Figures of quality on tables that ship with R. Each is seeded, and test-quality.R gives its floor.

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
over_folds <- function(table, measure) {
  withr::local_seed(1L)
  fold <- sample(rep_len(1:3, nrow(table)))
  do.call(rbind, lapply(1:3, function(i) measure(table[fold != i, ], table[fold == i, ])))
}

# For each kind of error, the share of rows with one such cell that are flagged for that column.
caught_and_named <- function(table, ...) {
  colMeans(over_folds(stats::na.omit(table), function(past, new) {
    fit <- fit_quietly(past, features = names(table), ...)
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
      found <- quietly(odx_score(fit, replace(rows, target, wrong), changed = character()))
      mean(found$outlier %in% TRUE & found$feature == names(table)[target[, 2L]])
    }, 0)
  }))
}

alarm_rate <- function(table, ...) {
  flags <- over_folds(table, function(past, new) {
    quietly(odx_score(fit_quietly(past, ...), new))["outlier"]
  })
  c(alarms = mean(flags$outlier, na.rm = TRUE), judged = mean(!is.na(flags$outlier)))
}

# The AUC with which rows of the other classes, 5% of a table, rank above those of `usual`.
ranking_auc <- function(table, usual, ...) {
  withr::local_seed(1L)
  common <- which(table$y %in% usual)
  mean(vapply(1:5, function(draw) {
    rare <- sample(which(!table$y %in% usual), round(length(common) / 19))
    fit <- fit_quietly(table[c(common, rare), names(table) != "y"], ...)
    score <- odx_score(fit)$score
    gaps <- outer(score[-seq_along(common)], score[seq_along(common)], "-")
    mean((sign(gaps) + 1) / 2)
  }, 0))
}

# `brier` is that of the confidence, as a forecast of whether the best class is right.
classification_quality <- function(table, ...) {
  found <- over_folds(table, function(past, new) {
    proposed <- quietly(odx_cbr_classify(fit_quietly(past, outcome = "y", ...), new))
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
