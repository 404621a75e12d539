# A seeded table in which hct follows hgb, and the diagnosis follows glucose.
patients <- function(rows = 200L, seed = 1L) {
  withr::local_seed(seed)
  hgb <- round(stats::rnorm(rows, 14, 1.4), 1L)
  is_diabetic <- stats::runif(rows) < 0.35
  data.frame(
    patient = sprintf("P%d-%04d", seed, seq_len(rows)),
    age = as.integer(round(stats::runif(rows, 20, 90))),
    sex = factor(sample(c("male", "female"), rows, replace = TRUE), c("male", "female")),
    hgb = hgb,
    hct = round(3 * hgb + stats::rnorm(rows, 0, 0.7), 1L),
    potassium = round(stats::rnorm(rows, 4.3, 0.4), 2L),
    glucose = round(stats::rnorm(rows, ifelse(is_diabetic, 11, 5.2), 0.9), 1L),
    diagnosis = factor(ifelse(is_diabetic, "diabetes", "healthy"), c("healthy", "diabetes"))
  )
}

# The same without the diagnosis, and with a slipped decimal point in row 42.
labs <- function(...) {
  table <- patients(...)
  table$potassium[42L] <- 47
  table[names(table) != "diagnosis"]
}

# Two threads are as many as a package check may use.
fit_quietly <- function(..., threads = 2L) suppressMessages(odx_fit(..., threads = threads))

quietly <- function(expression) suppressMessages(expression)

normal_matrix <- function(rows, columns, seed = 1L) {
  withr::local_seed(seed)
  matrix(stats::rnorm(rows * columns), rows, dimnames = list(NULL, paste0("x", seq_len(columns))))
}

# The value of `code` in a new R process, where `input` is as it is here.
in_new_session <- function(code, input = NULL) {
  files <- withr::local_tempfile(pattern = c("input", "output", "script"))
  saveRDS(input, files[[1L]])
  writeLines(deparse(bquote({
    .libPaths(.(.libPaths()))
    input <- readRDS(.(files[[1L]]))
    saveRDS(.(substitute(code)), .(files[[2L]]))
  })), files[[3L]])
  withr::local_envvar(R_TESTS = "")
  output <- system2(file.path(R.home("bin"), "Rscript"), shQuote(files[[3L]]),
    stdout = TRUE, stderr = TRUE
  )
  if (!file.exists(files[[2L]])) stop(paste(output, collapse = "\n"))
  readRDS(files[[2L]])
}

# With every column as a numeric feature.
fit_on_numbers <- function(table, ...) {
  types <- stats::setNames(rep("numeric", ncol(table)), names(table))
  fit_quietly(table, features = names(table), types = types, id = FALSE, time = FALSE, ...)
}
