# How well the default detector finds wrong cells and labelled outliers, and how often it raises an
# alarm on new rows. Usage: Rscript tests/bench/quality.R DATA_DIR
library(odx)
source("tests/bench/support/cases.R")
data_dir <- commandArgs(trailingOnly = TRUE)[[1L]]
health <- function(name) {
  utils::read.csv(Sys.glob(file.path(data_dir, "health", paste0(name, ".csv*"))))
}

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
# cell's column as their `feature`; and of the decimal slips among those, the shares that get the
# true value as their suggestion, and another.
named_share <- function(table, seed) {
  set.seed(seed)
  parts <- split_rows(stats::na.omit(table))
  slip <- rep(slips, each = 500L)
  wrong <- as.matrix(parts$new)[sample(nrow(parts$new), length(slip), replace = TRUE), ]
  target <- sample(names(table), length(slip), replace = TRUE)
  usual <- lapply(parts$past, stats::quantile, c(0.05, 0.5, 0.95))
  truth <- wrong[cbind(seq_along(slip), match(target, names(table)))]
  for (i in seq_along(slip)) {
    wrong[i, target[[i]]] <- slip[[i]](wrong[i, target[[i]]], usual[[target[[i]]]])
  }
  fit <- suppressMessages(odx_fit(parts$past, features = names(table)))
  bar <- stats::quantile(suppressMessages(odx_score(fit, parts$new))$score, 0.99)
  found <- suppressMessages(odx_score(fit, wrong))
  is_named <- found$score > bar & found$feature %in% names(table) & found$feature == target
  slipped <- which(is_named & names(slip) == "decimal_point")
  cells <- suppressMessages(odx_cells(fit, wrong))
  lines <- match(paste(slipped, target[slipped]), paste(cells$row, cells$feature))
  is_true <- abs(cells$suggestion[lines] / truth[slipped] - 1) < 1e-6
  c(mean(is_named), mean(is_true %in% TRUE), mean(is_true %in% FALSE))
}

tuning_tables <- function() {
  list(
    thiomon = health("thiomon")[1:30],
    thyroid = health("thyroid")[c("age", "TSH", "T3", "TT4", "T4U", "FTI")],
    flchain = survival::flchain[c("age", "kappa", "lambda", "creatinine")],
    pbc = survival::pbc[c(
      "age", "bili", "chol", "albumin", "copper", "alk.phos", "ast", "trig", "platelet", "protime"
    )]
  )
}

# These chose no constant.
unseen_tables <- function() {
  list(
    nafld1 = survival::nafld1[c("age", "weight", "height", "bmi")],
    lung = survival::lung[c("age", "ph.karno", "pat.karno", "meal.cal", "time")],
    gbsg = survival::gbsg[c("age", "size", "nodes", "pgr", "er", "rfstime")],
    survey = MASS::survey[c("Wr.Hnd", "NW.Hnd", "Pulse", "Height", "Age")]
  )
}

wrong_cells <- function(tables) {
  shares <- t(vapply(tables, function(table) {
    by_seed <- vapply(1:5, named_share, c(0, 0, 0), table = table)
    c(by_seed[1L, 1L], rowMeans(by_seed))
  }, c("seed 1" = 0, "seeds 1 to 5" = 0, "true suggestion" = 0, "wrong suggestion" = 0)))
  shares <- rbind(shares, mean = colMeans(shares))
  data.frame(table = rownames(shares), shares, check.names = FALSE)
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

sets_in <- function(folder) {
  sort(Sys.glob(file.path(data_dir, folder, "*.csv.gz")), method = "radix")
}

labelled_outliers <- function(paths) {
  figures <- t(vapply(paths, function(path) {
    set <- utils::read.csv(path)
    fit <- suppressMessages(odx_fit(set, features = setdiff(names(set), "label")))
    ranking_quality(odx_score(fit)$score, set$label)
  }, c(0, 0)))
  colMeans(figures)
}

# Every third set of OddBench was put aside before any constant was chosen.
outliers_by_collection <- function() {
  odd <- sets_in("odd")
  is_aside <- seq_along(odd) %% 3L == 0L
  paths <- list(
    ADBench = sets_in("labelled"), "OddBench, tuning" = odd[!is_aside],
    "OddBench, put aside" = odd[is_aside]
  )
  figures <- t(vapply(paths, labelled_outliers, c(0, 0)))
  data.frame(sets = names(paths), count = lengths(paths), figures, check.names = FALSE)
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
  covid_testing = function(rows) rows$rec_ver_tat < 0 | rows$col_rec_tat > 24 * 30,
  # 99 is the survey's code for "don't know", and 0 for a pressure that was not heard.
  nhanes = function(rows) {
    is_code <- function(names, code) rowSums(rows[names] == code, na.rm = TRUE) > 0
    is_code(c("BPDia1", "BPDia2", "BPDia3", "Pulse"), 0) |
      is_code(c("PhysActiveDays", "TVHrsDayChild", "CompHrsDayChild"), 99)
  }
)

alarm_rates <- function(name) {
  table <- health(name)
  set.seed(1L)
  judged <- stats::na.omit(do.call(rbind, lapply(1:10, function(split) {
    parts <- split_rows(table)
    fit <- suppressMessages(odx_fit(parts$past, id = FALSE))
    data.frame(
      p_value = suppressMessages(odx_score(fit, parts$new))$p_value,
      wrong = impossible[[name]](parts$new) %in% TRUE
    )
  })))
  percent <- function(p_values, alpha) 100 * mean(p_values <= alpha)
  possible <- judged$p_value[!judged$wrong]
  data.frame(
    table = name, "training rows" = as.integer(0.6 * nrow(table)),
    "at 0.01" = percent(judged$p_value, 0.01), "without impossible rows" = percent(possible, 0.01),
    "the same at 0.001" = percent(possible, 0.001), check.names = FALSE
  )
}

print_markdown("Wrong cells caught and named", wrong_cells(tuning_tables()))
print_markdown("The same in tables that chose no constant", wrong_cells(unseen_tables()))
print_markdown("Labelled outliers", outliers_by_collection())
print_markdown("Alarms on new rows", do.call(rbind, lapply(names(impossible), alarm_rates)), 2L)
