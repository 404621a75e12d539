# How well the default detector finds wrong cells and labelled outliers, and how often it raises an
# alarm on new rows. Usage: Rscript tests/bench/quality.R DATA_DIR
library(odx)
source("tests/bench/support/cases.R")
data_dir <- commandArgs(trailingOnly = TRUE)[[1L]]
health <- function(name) utils::read.csv(file.path(data_dir, "health", paste0(name, ".csv")))

split_rows <- function(table) {
  table <- table[sample(nrow(table)), , drop = FALSE]
  is_past <- seq_len(nrow(table)) <= 0.6 * nrow(table)
  list(past = table[is_past, , drop = FALSE], new = table[!is_past, , drop = FALSE])
}

slips <- list(
  decimal_point = function(value, usual) value * sample(c(10, 0.1), 1L),
  other_unit = function(value, usual) {
    value * sample(c(2.2, 2.54, 18), 1L)^sample(c(-1, 1), 1L)
  },
  code = function(value, usual) sample(c(0, 999, -1), 1L),
  other_patient = function(value, usual) if (value > usual[[2L]]) usual[[1L]] else usual[[3L]]
)

# The share of 2,000 rows with one wrong cell that score above 99% of the clean rows, with that
# cell's column as their `feature`.
named_share <- function(table, seed) {
  set.seed(seed)
  parts <- split_rows(stats::na.omit(table))
  slip <- rep(slips, each = 500L)
  wrong <- as.matrix(parts$new)[sample(nrow(parts$new), length(slip), replace = TRUE), ]
  target <- sample(names(table), length(slip), replace = TRUE)
  usual <- lapply(parts$past, stats::quantile, c(0.05, 0.5, 0.95))
  for (i in seq_along(slip)) {
    wrong[i, target[[i]]] <- slip[[i]](wrong[i, target[[i]]], usual[[target[[i]]]])
  }
  fit <- suppressMessages(odx_fit(parts$past, features = names(table)))
  bar <- stats::quantile(suppressMessages(odx_score(fit, parts$new))$score, 0.99)
  found <- suppressMessages(odx_score(fit, wrong))
  mean(found$score > bar & found$feature %in% names(table) & found$feature == target)
}

wrong_cells <- function() {
  tables <- list(
    thiomon = health("thiomon")[1:30],
    thyroid = health("thyroid")[c("age", "TSH", "T3", "TT4", "T4U", "FTI")],
    flchain = survival::flchain[c("age", "kappa", "lambda", "creatinine")],
    pbc = survival::pbc[c(
      "age", "bili", "chol", "albumin", "copper", "alk.phos", "ast", "trig", "platelet", "protime"
    )]
  )
  shares <- t(vapply(tables, function(table) vapply(1:5, named_share, 0, table = table), 1:5 + 0))
  shares <- rbind(shares, mean = colMeans(shares))
  data.frame(
    table = rownames(shares), "seed 1" = shares[, 1L], "seeds 1 to 5" = rowMeans(shares),
    check.names = FALSE
  )
}

# Rows of equal score count as one step.
ranking_quality <- function(score, label) {
  found <- cumsum(rev(rowsum(label, rank(score))))
  seen <- cumsum(rev(rowsum(rep(1, length(label)), rank(score))))
  positives <- sum(label)
  rank_sum <- sum(rank(score)[label == 1L]) - positives * (positives + 1) / 2
  c(
    AUC = rank_sum / positives / sum(label == 0L),
    "average precision" = sum(diff(c(0, found)) * found / seen) / positives
  )
}

labelled_outliers <- function() {
  paths <- list.files(file.path(data_dir, "labelled"), "[.]csv[.]gz$", full.names = TRUE)
  figures <- t(vapply(paths, function(path) {
    set <- utils::read.csv(path)
    fit <- suppressMessages(odx_fit(set, features = setdiff(names(set), "label")))
    ranking_quality(odx_score(fit)$score, set$label)
  }, c(0, 0)))
  sets <- c(sub("[.]csv[.]gz$", "", basename(paths)), "mean")
  data.frame(set = sets, rbind(figures, colMeans(figures)), check.names = FALSE)
}

# Values that no living patient has, or that the same row contradicts. The rules are model-written,
# from the ranges and identities in their comments, and the detector never sees them.
impossible <- list(
  ckd = function(rows) {
    number <- function(name) suppressWarnings(as.numeric(trimws(rows[[name]])))
    # Urea is some 20 times creatinine in these units; a red cell holds 55 to 140 fL.
    urea_ratio <- number("Blood_Urea") / number("Serum_Creatinine")
    cell_volume <- 10 * number("Packed_Cell_Volume") / number("Red_Blood_Cell_Count_fig")
    number("Potassium") > 15 | number("Sodium") < 90 | urea_ratio < 3 | cell_volume < 45
  },
  # MCV is 10 hct / rbc, and MCHC is 100 hgb / hct.
  thiomon = function(rows) {
    abs(10 * rows$hct / rows$rbc / rows$mcv - 1) > 0.1 |
      abs(100 * rows$hgb / rows$hct / rows$mchc - 1) > 0.1
  },
  thyroid = function(rows) rows$age > 120,
  heart = function(rows) rows$trestbps == 0,
  covid_testing = function(rows) rows$rec_ver_tat < 0 | rows$col_rec_tat > 24 * 30
)

alarm_rates <- function(name) {
  table <- health(name)
  set.seed(1L)
  judged <- do.call(rbind, lapply(1:20, function(split) {
    parts <- split_rows(table)
    fit <- suppressMessages(odx_fit(parts$past))
    cells <- suppressMessages(odx_explain(fit, parts$new))
    gaps <- rowsum(as.integer(is.na(cells$value) & is.na(cells$category)), cells$row)[, 1L]
    data.frame(
      flagged = suppressMessages(odx_score(fit, parts$new))$outlier,
      complete = gaps == 0L,
      wrong = impossible[[name]](parts$new) %in% TRUE
    )
  }))
  judged <- judged[!is.na(judged$flagged), ]
  do.call(rbind, lapply(c(TRUE, FALSE), function(complete) {
    some <- judged[judged$complete == complete, ]
    data.frame(
      table = name, rows = if (complete) "complete" else "incomplete",
      "rows a split" = as.integer(round(nrow(some) / 20)), "alarms, %" = 100 * mean(some$flagged),
      "without impossible rows, %" = 100 * mean(some$flagged[!some$wrong]),
      check.names = FALSE
    )
  }))
}

print_markdown("Wrong cells caught and named", wrong_cells())
print_markdown("Labelled outliers", labelled_outliers())
print_markdown("Alarms on new rows", do.call(rbind, lapply(names(impossible), alarm_rates)), 2L)
