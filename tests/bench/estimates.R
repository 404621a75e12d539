# Estimates of numeric outcomes beside a random forest and least squares, and the coverage of their
# 90% intervals. Each figure pools three random 60/40 splits. No constant was chosen on the outcomes
# that are reported; "tuning" gives those on which they were tried.
# Usage: Rscript tests/bench/estimates.R DATA_DIR [tuning]
library(odx)
source("tests/bench/support/cases.R")
arguments <- commandArgs(trailingOnly = TRUE)
splits <- 1:3
most_rows <- 4000L

read_health <- function(name) {
  read.csv(file.path(arguments[[1L]], "health", name), na.strings = c("", "NA"))
}

with_outcome <- function(table, outcome, left_out = NULL) {
  table <- table[!is.na(table[[outcome]]), setdiff(names(table), left_out)]
  names(table)[names(table) == outcome] <- "y"
  set.seed(1L)
  table[sample(nrow(table), min(nrow(table), most_rows)), ]
}

reported_tables <- function() {
  nhanes <- read_health("nhanes.csv.gz")
  nhanes <- nhanes[!duplicated(nhanes$ID), c(
    "Gender", "Age", "Race1", "Education", "Poverty", "Weight", "Height", "Pulse", "BPSysAve",
    "BPDiaAve", "DirectChol", "TotChol", "Diabetes", "PhysActive", "Smoke100"
  )]
  list(
    `nhanes, systolic pressure` = with_outcome(nhanes, "BPSysAve"),
    `nhanes, HDL cholesterol` = with_outcome(nhanes, "DirectChol"),
    `thyroid, total T4` = with_outcome(read_health("thyroid.csv")[1:29], "TT4", "FTI"),
    `thiomon, platelets` = with_outcome(read_health("thiomon.csv"), "plt"),
    `flchain, kappa` = with_outcome(survival::flchain, "kappa", c("flc.grp", "futime", "chapter")),
    `pbc, bilirubin` = with_outcome(survival::pbc, "bili", c("id", "time", "status"))
  )
}

tuning_tables <- function() {
  list(
    `Boston, medv` = with_outcome(MASS::Boston, "medv"),
    `airquality, Ozone` = with_outcome(airquality, "Ozone"),
    `quakes, depth` = with_outcome(quakes, "depth"),
    `birthwt, bwt` = with_outcome(MASS::birthwt, "bwt", "low"),
    `gbsg, pgr` = with_outcome(survival::gbsg, "pgr", "pid")
  )
}

# The peers take no gaps: a number gets the past cases' median, and a category a level of its own.
peer_estimates <- function(table, past) {
  cells <- model.matrix(~., list2DF(lapply(table[names(table) != "y"], function(column) {
    if (!is.numeric(column)) {
      return(addNA(factor(column)))
    }
    replace(column, is.na(column), median(column[past], na.rm = TRUE))
  })))
  cells <- cells[, apply(cells[past, ], 2L, sd) > 0]
  forest <- ranger::ranger(x = cells[past, ], y = table$y[past], seed = 1L)
  slopes <- lm.fit(cbind(1, cells[past, ]), table$y[past])$coefficients
  data.frame(
    ranger = predict(forest, cells[!past, ])$predictions,
    linear = drop(cbind(1, cells[!past, ]) %*% replace(slopes, is.na(slopes), 0))
  )
}

# All three are judged on the same rows, with `best` for those that odx declines.
compare <- function(table) {
  pooled <- do.call(rbind, lapply(splits, function(seed) {
    set.seed(seed)
    past <- seq_len(nrow(table)) %in% sample(nrow(table), round(0.6 * nrow(table)))
    cases <- suppressMessages(odx_fit(table[past, ], outcome = "y"))
    result <- suppressMessages(odx_cbr_classify(cases, table[!past, ]))
    cbind(result[c("best", "low", "high")], y = table$y[!past], peer_estimates(table, past))
  }))
  rmse <- function(name) sqrt(mean((pooled[[name]] - pooled$y)^2))
  c(
    odx = rmse("best"), ranger = rmse("ranger"), `least squares` = rmse("linear"),
    `odx / ranger` = rmse("best") / rmse("ranger"),
    coverage = mean(pooled$y >= pooled$low & pooled$y <= pooled$high, na.rm = TRUE),
    declined = mean(is.na(pooled$low))
  )
}

tables <- if ("tuning" %in% arguments[-1L]) tuning_tables() else reported_tables()
print_markdown("RMSE and coverage of estimates", data.frame(
  outcome = names(tables), do.call(rbind, lapply(tables, compare)),
  check.names = FALSE
))
