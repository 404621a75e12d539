# Times odx or dbscan for knn_tools.py. Reads `rows` and `queries` from a folder, and writes
# `answer` there: the seconds for all the rows, then the distances to the k-th neighbours.
arguments <- as.list(commandArgs(trailingOnly = TRUE))
names(arguments) <- c("tool", "folder", "columns", "k", "metric", "threads", "clock")
arguments <- type.convert(arguments, as.is = TRUE)

read_rows <- function(name) {
  path <- file.path(arguments$folder, name)
  matrix(readBin(path, "double", file.size(path) / 8), ncol = arguments$columns, byrow = TRUE)
}

now <- function() {
  if (arguments$clock == "cpu") sum(proc.time()[1:2]) else as.numeric(Sys.time())
}

timed <- function(run) {
  invisible(gc())
  start <- now()
  distances <- run()
  c(now() - start, distances)
}

best_of_several <- function(run) {
  answers <- list(timed(run))
  seconds <- function() vapply(answers, `[`, 0, 1)
  while (length(answers) < 7 && sum(seconds()) < 0.5) answers <- c(answers, list(timed(run)))
  answers[[which.min(seconds())]]
}

time_odx <- function(rows) {
  loadNamespace("odx")
  table <- as.data.frame(rows)
  best_of_several(function() {
    fit <- odx::odx_fit(
      table,
      method = "knn", k = arguments$k, aggregate = "largest", metric = arguments$metric,
      scale = "none", features = names(table), threads = arguments$threads
    )
    odx::odx_score(fit, threads = arguments$threads)$score
  })
}

time_dbscan <- function(rows, queries) {
  loadNamespace("dbscan")
  k <- arguments$k
  if (nrow(queries) == 0) {
    return(timed(function() dbscan::kNNdist(rows, k)))
  }
  ask <- function(some) {
    timed(function() dbscan::kNN(rows, k + 1, query = some, sort = FALSE)$dist[, k + 1])
  }
  building <- ask(queries[1, , drop = FALSE])[1]
  trial <- ask(queries)
  c(building + max(trial[1] - building, 0) * nrow(rows) / nrow(queries), trial[-1])
}

rows <- read_rows("rows")
answer <- if (arguments$tool == "odx") time_odx(rows) else time_dbscan(rows, read_rows("queries"))
writeBin(unname(answer), file.path(arguments$folder, "answer"))
