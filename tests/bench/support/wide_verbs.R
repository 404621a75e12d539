# The R side of wide.py. Its argument is a folder that holds plan.json and each column of each
# table as a file. Writes the CPU seconds of each piece of work as JSON.
suppressPackageStartupMessages(library(odx))
folder <- commandArgs(trailingOnly = TRUE)
plan <- jsonlite::read_json(file.path(folder, "plan.json"))

read_table <- function(table, types) {
  list2DF(Map(function(name, type) {
    path <- file.path(folder, paste(table, name))
    cells <- readBin(path, type, file.size(path))
    if (is.integer(cells)) factor(paste0("L", cells)) else cells
  }, names(types), types))
}

tables <- Map(read_table, names(plan$tables), plan$tables)
new <- tables$new
one <- new[1L, ]
path <- file.path(folder, "model")
fit <- function(table, ...) do.call(odx_fit, c(list(table, ..., threads = 1L), plan$roles))

works <- alist(
  fit = model <- fit(tables$past),
  training = odx_score(model, threads = 1L),
  score = odx_score(model, new, threads = 1L),
  explain = odx_explain(model, new, threads = 1L),
  cells = odx_cells(model, new, threads = 1L),
  check = odx_check(model, new, threads = 1L),
  neighbours = odx_neighbours(model, new, threads = 1L),
  report = odx_report(model, file = paste0(path, ".html"), threads = 1L),
  save = odx_save(model, path),
  load = odx_load(path),
  `fit cases` = cases <- fit(tables$past_cases, outcome = "outcome"),
  classify = odx_cbr_classify(cases, new, threads = 1L),
  `explain cases` = odx_cbr_explain(cases, new, threads = 1L),
  evaluate = odx_evaluate(cases, threads = 1L),
  competence = odx_cbr_competence(cases, threads = 1L),
  retain = odx_cbr_retain(cases, tables$confirmed, threads = 1L),
  `fit amounts` = amounts <- fit(tables$past_amounts, outcome = "amount"),
  estimate = odx_cbr_classify(amounts, new, threads = 1L),
  influence = do.call(odx_influence, c(list(tables$past, threads = 1L), plan$regression)),
  `score one` = odx_score(model, one),
  `explain one` = odx_explain(model, one),
  `neighbours one` = odx_neighbours(model, one),
  `classify one` = odx_cbr_classify(cases, one)
)[unlist(plan$works)]

# The clock counts whole milliseconds, so short work is repeated and averaged.
seconds <- function(work, name) {
  if (endsWith(name, " one")) eval(work, globalenv()) # The first call may build an index.
  now <- function() sum(proc.time()[c("user.self", "sys.self")])
  runs <- 1L
  repeat {
    start <- now()
    suppressMessages(for (run in seq_len(runs)) eval(work, globalenv()))
    spent <- now() - start
    if (spent >= plan$patience) break
    runs <- 4L * runs
  }
  spent / runs
}
writeLines(jsonlite::toJSON(Map(seconds, works, names(works)), auto_unbox = TRUE, digits = NA))
