# The time and memory that a long table takes, on one thread, in a process for each shape.
# Usage: Rscript tests/bench/lines.R DATA_DIR
records <- new.env()
sys.source("tests/bench/support/records.R", records)

resident_bytes <- function(field) {
  1024 * as.numeric(gsub("\\D", "", grep(field, readLines("/proc/self/status"), value = TRUE)))
}

measure <- function(lines, tests, lines_a_patient) {
  results <- records$synthetic_records(lines, tests, lines_a_patient)
  loadNamespace("odx")
  gc()
  cat("5", file = "/proc/self/clear_refs") # starts the peak afresh
  before <- resident_bytes("VmRSS")
  fit_time <- system.time(fit <- records$fit_records(results, threads = 1L))[["user.self"]]
  fit_bytes <- (resident_bytes("VmHWM") - before) / lines
  score_time <- system.time(odx::odx_score(fit, threads = 1L))[["user.self"]]
  bytes <- (resident_bytes("VmHWM") - before) / lines
  cat(sprintf(
    "| %.0e | %d | %d | %.1f | %.1f | %.0f | %.0f |\n",
    lines, tests, lines_a_patient, fit_time, score_time, fit_bytes, bytes
  ))
}

arguments <- commandArgs(trailingOnly = TRUE)
if (length(arguments) == 3L) {
  do.call(measure, as.list(as.integer(arguments)))
} else {
  cat("| lines | tests | lines a patient | fit, s | score, s | bytes a line | with scores |\n")
  for (shape in list(c(20L, 200L), c(5000L, 200L), c(20L, 20000L))) {
    for (lines in c(1000000L, 10000000L)) {
      system2("Rscript", c("tests/bench/lines.R", lines, shape))
    }
  }
}
