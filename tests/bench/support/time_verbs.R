# The R side of r.py. Arguments: a file with two tables of doubles, column after column; the number
# of columns in each; the fit's options as JSON; and the verbs to time. Writes CPU seconds as JSON.
library(odx)
arguments <- commandArgs(trailingOnly = TRUE)
columns <- as.integer(arguments[[2L]])
cells <- matrix(readBin(arguments[[1L]], "double", file.size(arguments[[1L]])), ncol = 2L * columns)
past <- as.data.frame(cells[, seq_len(columns)])
july <- as.data.frame(cells[, -seq_len(columns)])

seconds <- function(work) {
  times <- numeric()
  while (length(times) < 3L && sum(times) < 0.5) {
    times <- c(times, sum(system.time(work())[c("user.self", "sys.self")]))
  }
  min(times)
}

fit_past <- function() do.call(odx_fit, c(list(past), jsonlite::parse_json(arguments[[3L]])))
fit <- fit_past()
times <- list(odx_fit = seconds(fit_past))
for (name in arguments[-(1:3)]) {
  verb <- match.fun(name)
  times[[paste0(name, ", new rows")]] <- seconds(function() verb(fit, july, threads = 1L))
  times[[paste0(name, ", training rows")]] <- seconds(function() verb(fit, threads = 1L))
}
one_row <- july[1L, ]
times[["one row"]] <- seconds(function() for (i in 1:2000) odx_score(fit, one_row)) / 2000
writeLines(jsonlite::toJSON(times, auto_unbox = TRUE, digits = NA))
