# Rscript tests/run_testthat.R FOLDER: runs the installed package's tests, and reports in TAP.
# A skipped test fails here, since everything that the tests need has been installed.
Sys.setenv(NOT_CRAN = "true")
results <- as.data.frame(testthat::test_dir(
  commandArgs(trailingOnly = TRUE),
  package = "odx", load_package = "installed", reporter = "check", stop_on_failure = FALSE
))
failed <- results$failed > 0 | results$error | results$skipped
writeLines(paste(ifelse(failed, "not ok", "ok"), seq_along(failed), "-", results$test))
quit(status = as.integer(any(failed) || length(failed) == 0))
