# The CPU time of the case verbs from R on one thread, beside FNN::knn, e1071 and lm. The tables are
# synthetic, so it reads nothing from the data folder.
# Usage: [ODX_OTHER_R_LIBS=FOLDER] Rscript tests/bench/cases.R [DATA_DIR [sizes]]
# FOLDER is an R library that holds another build of odx, to time beside this one. "sizes" prints
# only that table.
arguments <- commandArgs(trailingOnly = TRUE)
library(odx)
source("tests/bench/support/cases.R")

seconds <- function(work, times = 3L) {
  min(replicate(times, sum(system.time(suppressMessages(work()))[c("user.self", "sys.self")])))
}

# Correlated columns, as labs are; the outcome follows three of them.
draw_table <- function(rows, columns) {
  cells <- matrix(rnorm(rows * columns), rows) + rnorm(rows)
  table <- data.frame(cells)
  table$y <- cut(cells[, 1L] + cells[, 2L] * cells[, 3L] + rnorm(rows), c(-Inf, 0, 2, Inf))
  table
}

race <- function(rows, columns) {
  set.seed(1L)
  past <- draw_table(rows, columns)
  today <- draw_table(10000L, columns)[seq_len(columns)]
  cells <- past[seq_len(columns)]
  fit <- function(...) suppressMessages(odx_fit(past, outcome = "y", threads = 1L, ...))
  classifying <- function(cases) function() odx_cbr_classify(cases, today, threads = 1L)
  plain <- fit(k = 10L, weights = c(X1 = 1), scale = "none")
  theirs <- e1071::naiveBayes(cells, past$y)
  nearest <- seconds(function() FNN::knn(cells, today, past$y, k = 10L), 1L)
  result <- data.frame(
    cases = format(rows, big.mark = ","), columns = columns,
    work = c("distance, k = 10", "distance, learned", "bayes", "influence"),
    peer = c("FNN::knn", "FNN::knn", "e1071", "influence.measures"),
    `peer, s` = c(
      nearest, nearest, seconds(function() predict(theirs, today), 1L),
      seconds(function() influence.measures(lm(X1 ~ ., cells)), 1L)
    ),
    `odx, s` = c(
      seconds(classifying(plain)), seconds(classifying(fit())),
      seconds(classifying(fit(classifier = "bayes"))),
      seconds(function() odx_influence(cells, response = "X1", threads = 1L))
    ),
    check.names = FALSE
  )
  result$ratio <- sprintf("%.1f", result$`peer, s` / pmax(result$`odx, s`, 0.001))
  result
}

fit_quietly <- function(past, ...) suppressMessages(odx_fit(past, outcome = "y", threads = 1L, ...))

time_sizes <- function() {
  set.seed(1L)
  time_fit <- function(rows, columns, times, ...) {
    past <- draw_table(rows, columns)
    seconds(function() fit_quietly(past, ...), times)
  }
  fits <- c(
    `fit, 500 x 10` = time_fit(500L, 10L, 3L),
    `fit, 5,000 x 20` = time_fit(5000L, 20L, 3L),
    `fit, 5,000 x 20, bayes` = time_fit(5000L, 20L, 3L, classifier = "bayes"),
    `fit, 5,000 x 20, regression` = time_fit(5000L, 20L, 3L, classifier = "regression"),
    `fit, 100,000 x 12` = time_fit(100000L, 12L, 2L),
    `fit, 2,000 x 1,500` = time_fit(2000L, 1500L, 1L),
    `fit, 2,000 x 1,500, with knn as its detector` = time_fit(2000L, 1500L, 1L, method = "knn")
  )
  cases <- fit_quietly(draw_table(1000000L, 3L))
  c(
    fits,
    `evaluate, 1,000,000 x 3` = seconds(function() odx_evaluate(cases, threads = 1L), 2L),
    `competence, 1,000,000 x 3` = seconds(function() odx_cbr_competence(cases, threads = 1L), 2L)
  )
}

# The other build runs this script in a process of its own.
if ("raw" %in% arguments[-1L]) {
  writeLines(format(time_sizes()))
  quit()
}
times <- time_sizes()
sizes <- data.frame(work = names(times), seconds = times)
other <- Sys.getenv("ODX_OTHER_R_LIBS")
if (nzchar(other)) {
  if (!dir.exists(file.path(other, "odx"))) stop("there is no odx in ", other)
  sizes$`other build` <- as.numeric(system2(
    file.path(R.home("bin"), "Rscript"), c("tests/bench/cases.R", ".", "raw"),
    stdout = TRUE, env = paste0("R_LIBS=", shQuote(other))
  ))
  sizes$ratio <- sprintf("%.1f", sizes$`other build` / times)
}
print_markdown("Small, wide and long case bases", sizes)
if ("sizes" %in% arguments[-1L]) quit()

print_markdown(
  "Classifying 10,000 new rows, and the influence of every case",
  rbind(race(10000L, 8L), race(100000L, 4L), race(100000L, 12L), race(20000L, 30L))
)

past <- draw_table(100000L, 12L)
fit_past <- function(...) fit_quietly(past, ...)
cases <- fit_past()
upkeep <- list(
  `fit, distance` = fit_past,
  `fit, bayes` = function() fit_past(classifier = "bayes"),
  `fit, regression` = function() fit_past(classifier = "regression"),
  `retain 100` = function() odx_cbr_retain(cases, draw_table(100L, 12L), threads = 1L),
  evaluate = function() odx_evaluate(cases, threads = 1L),
  competence = function() odx_cbr_competence(cases, threads = 1L),
  `prune to half` = function() odx_cbr_prune(cases, 0.5, threads = 1L)
)
print_markdown(
  "100,000 cases of 12 columns",
  data.frame(work = names(upkeep), seconds = vapply(upkeep, seconds, 0, times = 1L))
)
