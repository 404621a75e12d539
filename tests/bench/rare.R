# Outcomes of under 10%: the AUC of the votes beside that of a random forest and of logistic
# regression, and their calibration. Each figure is a mean over random 60/40 splits.
# Usage: Rscript tests/bench/rare.R DATA_DIR [SPLITS]
library(odx)
source("tests/bench/support/cases.R")
# nolint start: object_usage_linter. It cannot see the functions of that file.
arguments <- commandArgs(trailingOnly = TRUE)
splits <- seq_len(as.integer(c(arguments[-1L], 1L)[[1L]]))

read_table <- function(...) read.csv(file.path(arguments[[1L]], ...), na.strings = c("", "NA"))
labelled <- function(name) {
  table <- read_table("labelled", paste0(name, ".csv.gz"))
  with_outcome(table, table$label == 1L, "label")
}

nhanes <- read_table("health", "nhanes.csv.gz")
covid <- read_table("health", "covid_testing.csv")
covid <- covid[covid$result != "invalid", ]
nafld <- survival::nafld1
mgus <- survival::mgus2
tables <- list(
  `nhanes, diabetes` = with_outcome(
    nhanes, nhanes$Diabetes == "Yes", c("ID", "Diabetes", "DiabetesAge")
  ),
  `nhanes, depressed most days` = with_outcome(
    nhanes, nhanes$Depressed == "Most", c("ID", "Depressed")
  ),
  `covid_testing, positive` = with_outcome(
    covid, covid$result == "positive",
    c("subject_id", "fake_first_name", "fake_last_name", "test_id", "result", "ct_result")
  ),
  `nafld1, death` = with_outcome(nafld, nafld$status == 1L, c("id", "case.id", "futime", "status")),
  `mgus2, progression` = with_outcome(
    mgus, mgus$pstat == 1L, c("id", "ptime", "pstat", "futime", "death")
  ),
  `mammography, calcification` = labelled("mammography"),
  `Wilt, diseased trees` = labelled("Wilt")
)

auc <- function(score, truth) {
  (mean(rank(score)[truth]) - (sum(truth) + 1) / 2) / sum(!truth)
}

# The mean gap between the vote and the rate of the outcome, over ten bins of equal size.
calibration_error <- function(chance, truth) {
  bin <- ceiling(10 * rank(chance, ties.method = "first") / length(chance))
  mean(abs(tapply(chance - truth, bin, mean)))
}

peer_chances <- function(table, past) {
  table <- filled(table, past)
  forest <- ranger::ranger(y ~ ., table[past, ],
    probability = TRUE, respect.unordered.factors = "order", seed = 1L, verbose = FALSE
  )
  cells <- model.matrix(y ~ ., table)
  logistic <- suppressWarnings(glm.fit(cells[past, ], table$y[past] == "TRUE", family = binomial()))
  slopes <- replace(logistic$coefficients, is.na(logistic$coefficients), 0)
  list(
    ranger = predict(forest, table[!past, ])$predictions[, "TRUE"],
    logistic = drop(cells[!past, ] %*% slopes)
  )
}

measure <- function(table, seed) {
  past <- is_past(table, seed)
  truth <- table$y[!past] == "TRUE"
  cases <- suppressMessages(odx_fit(table[past, ], outcome = "y"))
  vote <- suppressMessages(odx_cbr_classify(cases, table[!past, ], votes = TRUE))$vote_TRUE
  # A row with nothing to compare has no vote, and counts as the average case.
  vote[is.na(vote)] <- mean(table$y[past] == "TRUE")
  c(
    share = mean(table$y == "TRUE"),
    vapply(c(list(odx = vote), peer_chances(table, past)), auc, 0, truth = truth),
    `calibration error` = calibration_error(vote, truth)
  )
}

figures <- t(vapply(tables, function(table) {
  rowMeans(vapply(splits, measure, numeric(5L), table = table))
}, numeric(5L)))
lead <- figures[, "odx"] - pmax(figures[, "ranger"], figures[, "logistic"])
figures <- cbind(figures, `lead over the better` = lead)
print_markdown("AUC on rare outcomes", data.frame(
  outcome = c(names(tables), "mean"), rbind(figures, colMeans(figures)),
  check.names = FALSE
))
# nolint end
