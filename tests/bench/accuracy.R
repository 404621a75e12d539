# The accuracy of the proposed class beside 5-NN and a random forest, the calibration of its
# confidence, and what pruning costs. Each figure is a mean over five random 60/40 splits.
# Usage: Rscript tests/bench/accuracy.R DATA_DIR
library(odx)
source("tests/bench/support/cases.R")
folder <- file.path(commandArgs(trailingOnly = TRUE)[[1L]], "health")
splits <- 1:5

read_health <- function(name) {
  read.csv(file.path(folder, paste0(name, ".csv")), na.strings = c("", "NA"))
}

thyroid_group <- function(target) {
  groups <- c("ABCD", "EFGH", "IJ", "K", "LMN", "-")
  vapply(substr(target, 1L, 1L), function(letter) {
    c(grep(letter, groups, fixed = TRUE, value = TRUE), "other")[[1L]]
  }, "", USE.NAMES = FALSE)
}

thyroid <- read_health("thyroid")
heart <- read_health("heart")
thiomon <- read_health("thiomon")
flchain <- survival::flchain
tables <- list(
  thyroid = with_outcome(thyroid[1:29], thyroid_group(thyroid$target), NULL),
  heart = with_outcome(heart, heart$HeartDisease > 0L, c("id", "HeartDisease")),
  thiomon = with_outcome(thiomon, thiomon$remission, c("active", "remission")),
  flchain = with_outcome(flchain, flchain$death, c("death", "futime", "chapter"))
)

peer_accuracy <- function(table, past) {
  table <- filled(table, past) # nolint: object_usage_linter. It is in support/cases.R.
  cells <- model.matrix(y ~ ., table)
  cells <- cells[, apply(cells[past, ], 2L, sd) > 0]
  cells <- scale(cells, colMeans(cells[past, ]), apply(cells[past, ], 2L, sd))
  nearest <- class::knn(cells[past, ], cells[!past, ], table$y[past], k = 5L)
  forest <- ranger::ranger(y ~ ., table[past, ], seed = 1L)
  c(
    `5-NN` = mean(nearest == table$y[!past]),
    ranger = mean(predict(forest, table[!past, ])$predictions == table$y[!past])
  )
}

proposals <- function(cases, today) {
  result <- suppressMessages(odx_cbr_classify(cases, today))
  result$is_right <- !is.na(result$best) & result$best == today$y
  result
}

fit_cases <- function(past, ...) suppressMessages(odx_fit(past, outcome = "y", ...))

# The mean gap between confidence and the rate of being right, over ten bins of equal size.
calibration_error <- function(result) {
  result <- result[!is.na(result$confidence), ]
  bin <- ceiling(10 * rank(result$confidence, ties.method = "first") / nrow(result))
  mean(abs(tapply(result$confidence - result$is_right, bin, mean)))
}

classifiers <- c("distance", "bayes", "regression")
accuracy <- NULL
calibration <- NULL
for (name in names(tables)) {
  table <- tables[[name]]
  pasts <- lapply(splits, is_past, table = table)
  results <- lapply(setNames(nm = classifiers), function(classifier) {
    do.call(rbind, lapply(pasts, function(past) {
      proposals(fit_cases(table[past, ], classifier = classifier), table[!past, ])
    }))
  })
  accuracy <- rbind(accuracy, c(
    vapply(results, function(result) mean(result$is_right), 0),
    rowMeans(vapply(pasts, peer_accuracy, numeric(2L), table = table))
  ))
  calibration <- rbind(calibration, c(
    vapply(results, calibration_error, 0),
    `declined by distance` = mean(results$distance$status != "ok")
  ))
}
print_markdown("Accuracy of `best`", data.frame(
  table = c(names(tables), "mean"), rbind(accuracy, colMeans(accuracy)),
  check.names = FALSE
))
print_markdown(
  "Calibration error of `confidence`",
  data.frame(table = names(tables), calibration, check.names = FALSE)
)

shares <- c(1, 0.5, 0.25, 0.1)
pruning <- Reduce(`+`, lapply(splits, function(seed) {
  past <- is_past(tables$thyroid, seed)
  stored <- tables$thyroid[past, ]
  accuracy_of <- function(cases) mean(proposals(cases, tables$thyroid[!past, ])$is_right)
  cases <- fit_cases(stored)
  t(vapply(shares, function(share) {
    kept <- round(share * nrow(stored))
    c(
      odx_cbr_prune = accuracy_of(suppressMessages(odx_cbr_prune(cases, kept))),
      `random cases, fitted afresh` = accuracy_of(fit_cases(stored[sample(nrow(stored), kept), ]))
    )
  }, numeric(2L)))
})) / length(splits)
print_markdown(
  "Accuracy on thyroid after pruning",
  data.frame(kept = paste0(100 * shares, "%"), pruning, check.names = FALSE)
)
