# What tables in a database and on Spark have in common. Each is opened as a source, a list of:
#
#   rows, names               the number of rows, and the columns
#   sample(share, id)         that share of the patients by the column `id`, or of the rows if it is
#                             NULL, as a data frame in the table's order
#   check(model, options)     odx_check on a sample of check_share() of the rows
#   answer(job)               the result of a verb
#   close                     a function that releases what the source holds

is_remote <- function(table) inherits(table, c("tbl_sql", "tbl_spark"))

refuse_lazy <- function(table, argument, advice = NULL) {
  if (inherits(table, c("tbl_lazy", "tbl_spark", "dtplyr_step"))) {
    abort(
      "argument", "`", argument, "` is a query, and this function needs its rows in memory: ",
      "filter() it to the patients that you want, and collect() it.", if (!is.null(advice)) " ",
      advice
    )
  }
}

refuse_remote_option <- function(options, name) {
  if (!is.null(options[[name]])) {
    abort("option", "`", name, "` is for a table in a database, and these rows are in memory")
  }
}

remote_names <- function(table) as_utf8(as.character(dplyr::tbl_vars(table)))

open_source <- function(table, names) {
  table <- dplyr::ungroup(table)
  if (inherits(table, "tbl_spark")) spark_source(table, names) else database_source(table, names)
}

# Both are as in the core's cursor.
part_cells <- function() cells_option("odx.part_cells", 2^21)
check_share <- function(rows, width) min(1, cells_option("odx.check_cells", 2^21) / (rows * width))

cells_option <- function(name, default) positive_number(getOption(name, default), name)

positive_number <- function(value, name) {
  if (!is.numeric(value) || length(value) != 1L || is.na(value) || value < 1) {
    abort("option", "`", name, "` must be one number, of 1 or more")
  }
  value
}

# The fractional parts of its multiples are evenly spread, and follow no pattern of a table's rows.
golden_ratio <- (sqrt(5) - 1) / 2

# If one of the model's columns is absent, the core may find it, or the cause, among the others.
read_names <- function(wanted, available) {
  if (all(wanted %in% available)) intersect(available, wanted) else available
}

check_remote <- function(model, table, options) {
  about <- describe(model)
  note_unused_groups(table, about)
  source <- open_source(table, read_names(about$inputs, remote_names(table)))
  on.exit(source$close())
  if (check_share(source$rows, length(source$names)) < 1) note_check_sample(source)
  source$check(model, options)
}

note_check_sample <- function(source) {
  rows <- round(source$rows * check_share(source$rows, length(source$names)))
  note("Checked on an even sample of about ", count_of(rows, "row"), " of the table's ",
    count_of(source$rows, "row"), "."
  )
}

# A verb that answers row by row.
ask_remote <- function(verb, model, table, options) {
  job <- plan_job(verb, model, table, options)
  source <- open_source(table, job$names)
  on.exit(source$close())
  source$answer(job)
}

# All that a part needs, in a form that can be sent to another process. A trial on no rows finds a
# bad option or an absent column before anything is read, and gives the result's columns.
plan_job <- function(verb, model, table, options) {
  about <- describe(model)
  for (name in intersect(c("rows", "id"), names(options))) {
    abort(
      "option", "`", name, "` is for a table in memory: choose whole patients with filter(), ",
      "which the database can do without reading the others"
    )
  }
  note_unused_groups(table, about)
  blank <- blank_columns(table, about)
  available <- names(blank)
  job <- list(verb = verb$name, model = model, into = options[["into"]])
  job$options <- options[setdiff(seq_along(options), which(names(options) %in% c("keep", "into")))]
  job$empty <- suppressMessages(ask_typed(verb, model, blank, job$options))
  job$keep <- kept_names(options[["keep"]] %||% character(), available, names(job$empty), about)
  job$id <- id_name(model, about, available)
  # For each of the result's columns that can be copied from the table, the table's name for it.
  time <- if ("time" %in% names(job$empty)) intersect(about$time, available)
  job$carried <- c(id = job$id, time = time, stats::setNames(job$keep, job$keep))
  job$names <- read_names(c(about$inputs, job$carried), remote_names(table))
  job
}

# The table's columns with no rows. Those that the model misses may lie within a database's structs.
blank_columns <- function(table, about) {
  names <- remote_names(table)
  if (all(about$inputs %in% names) || inherits(table, "tbl_spark")) {
    return(stats::setNames(rep(list(logical()), length(names)), names))
  }
  table_columns(dplyr::collect(utils::head(table, 0L)), "newdata")
}

# The core also finds a column whose name has other blanks or accents, so it is asked which one it
# takes: in this row, each column that could be the id holds its own position.
id_name <- function(model, about, available) {
  if (is.null(about$id) || about$id %in% available) {
    return(about$id)
  }
  cells <- ifelse(available %in% about$inputs, NA_character_, seq_along(available))
  probe <- stats::setNames(as.list(cells), available)
  position <- as.integer(suppressMessages(ask(c_identify, model, probe, list()))$id)
  if (!is.na(position)) available[[position]]
}

# Scoring checks its batch. That is a fact about the whole table, so each part is told of it.
needs_check <- function(job) {
  job$verb %in% c("score", "cells", "classify") && is.null(job$options[["changed"]])
}

with_changes <- function(job, problems) {
  groups <- ifelse(is.na(problems$group), "", sprintf(' in the group "%s"', problems$group))
  texts <- sprintf(
    'Check "%s"%s before reading the alarms: %s', problems$name, groups, problems$detail
  )
  for (text in texts) note(text)
  job$options$changed <- unique(problems$name)
  job
}

# `rows` are the places of the part's rows in the whole table. The result's `row` counts within the
# part.
ask_part <- function(job, part, rows) {
  # On Spark the kept columns do not pass through R's numbers.
  for (name in c(job$id, if (is.null(job$types)) job$keep)) require_exact_ids(part[[name]], name)
  verb <- get(paste0("c_", job$verb))
  ask_typed(verb, job$model, structure(part, odx_rows = as.double(rows)), job$options)
}

require_exact_ids <- function(ids, name) {
  if (is.double(ids) && !is.object(ids) && any(abs(ids) >= 2^53, na.rm = TRUE)) {
    abort(
      "data", "the values of ", quoted(name), " have too many digits for R's numbers, so some ",
      "would be confused: mutate() the column to text, or for a BIGINT connect with ",
      "bigint = \"integer64\""
    )
  }
}

# odx_cells ranks findings that have one value in one column as a pile, from this many on.
least_pile <- 5L

pile_columns <- function(result, model) {
  is_long <- length(describe(model)$tests) > 0L
  intersect(c("feature", "unit", "value", if (!is_long) "category"), names(result))
}
