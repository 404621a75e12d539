# Records over time, each as one line for each result: patient, time, test and value.

read_records <- function(data_dir, name) {
  utils::read.csv(file.path(data_dir, "records", paste0(name, ".csv.gz")))
}

# Without the tests that are rare or nearly constant, and with one result a test and time.
as_results <- function(patient, time, test, value) {
  results <- stats::na.omit(data.frame(patient, time = as.numeric(time), test, value))
  is_usable <- function(values) length(values) >= 300L && length(unique(values)) >= 15L
  usable <- names(Filter(is_usable, split(results$value, results$test)))
  results <- results[results$test %in% usable, ]
  results[!duplicated(results[c("patient", "time", "test")]), ]
}

real_records <- function(data_dir) {
  icu <- read_records(data_dir, "icu_labs")
  icu <- icu[icu$fluid == "Blood", ]
  days <- as.numeric(as.POSIXct(icu$charttime, "UTC", "%Y-%m-%dT%H:%M:%S")) / 86400
  labs <- read_records(data_dir, "trial_labs")
  vitals <- read_records(data_dir, "trial_vitals")
  signs <- paste(vitals$VSTESTCD, vitals$VSTPTNUM)
  pbc <- survival::pbcseq
  tests <- c("bili", "chol", "albumin", "alk.phos", "ast", "platelet", "protime")
  list(
    icu_labs = as_results(icu$subject_id, days, paste(icu$label, icu$itemid), icu$valuenum),
    trial_labs = as_results(labs$USUBJID, labs$LBDY, labs$LBTESTCD, labs$LBSTRESN),
    trial_vitals = as_results(vitals$USUBJID, vitals$VSDY, signs, vitals$VSSTRESN),
    pbcseq = as_results(pbc$id, pbc$day, rep(tests, each = nrow(pbc)), unname(unlist(pbc[tests])))
  )
}

# Visits of ten results, in which each patient has a level in each test.
synthetic_records <- function(lines, tests = 20L, lines_a_patient = 200L) {
  set.seed(1L)
  visit <- (seq_len(lines) - 1L) %/% 10L
  patient <- visit %/% (lines_a_patient %/% 10L)
  panel <- sample.int(tests %/% 10L, lines / 10, replace = TRUE)[visit + 1L] - 1L
  test <- 10L * panel + rep_len(1:10, lines)
  level <- sin(patient * 12.9898 + test * 78.233)
  value <- round(50 * exp(0.3 * level + stats::rnorm(lines, 0, 0.05)), 1L)
  data.frame(patient, time = as.numeric(visit), test = factor(test), value)
}

fit_records <- function(results, ...) {
  suppressMessages(odx::odx_fit(
    results,
    id = "patient", time = "time", names_from = "test", values_from = "value", ...
  ))
}
