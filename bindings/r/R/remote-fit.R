# A fit on a table in a database or on Spark: on all of it, or on a sample of whole patients.

# A fixed number, so that the model does not depend on the machine. A fit of it takes under 1 GB.
most_fit_cells <- 1e7
pilot_rows <- 1e4

fit_remote <- function(table, formula, options) {
  if (!is.null(formula) && !inherits(formula, "formula")) {
    abort("argument", "the second argument must be a formula: give options by name")
  }
  names <- remote_names(table)
  limit <- positive_number(options[["max_rows"]] %||% (most_fit_cells / length(names)), "max_rows")
  options[["max_rows"]] <- NULL
  source <- open_source(table, names)
  on.exit(source$close())
  fit_rows <- function(rows) {
    if (is_string(options[["id"]])) require_exact_ids(rows[[options[["id"]]]], options[["id"]])
    model <- fit_table(dplyr::grouped_df(rows, group_names(table)), formula, options)
    id <- describe(model)$id
    if (!is.null(id)) require_exact_ids(rows[[id]], id)
    model
  }
  if (source$rows <= limit) {
    return(fit_rows(source$sample(1, NULL)))
  }
  id <- options[["id"]]
  if (is.null(id)) {
    taken <- c(unlist(options[c(role_options, "features")]), all.vars(formula))
    id <- infer_patient(source, min(limit, pilot_rows), as_utf8(as.character(taken)))
  }
  options[["sampled_from"]] <- source$rows
  fit_sample(source, limit, if (is_string(id) && as_utf8(id) %in% names) as_utf8(id), fit_rows)
}

fit_sample <- function(source, limit, id, fit_rows) {
  fit_by <- function(id) {
    rows <- source$sample(limit / source$rows, id)
    if (nrow(rows) == 0L) {
      abort("data", "a sample of whole patients came out empty: raise `max_rows`")
    }
    holding_notes(tryCatch(fit_rows(rows), odx_error_data = function(error) {
      abort("data", "in a sample of ", count_of(nrow(rows), "row"), ": ", conditionMessage(error))
    }))
  }
  fitted <- fit_by(id)
  # The fit has the last word on who the patient is.
  found <- describe(fitted$value)$id
  if (!is.null(found) && !identical(found, id) && found %in% source$names) {
    id <- found
    fitted <- fit_by(id)
  }
  note(
    "Fitted on a sample of ", count_of(describe(fitted$value)$rows, "row"), " of the table's ",
    count_of(source$rows, "row"), if (!is.null(id)) paste0(", whole patients by ", quoted(id)),
    ". To fit on more, raise `max_rows`."
  )
  for (text in fitted$notes) note(text)
  fitted$value
}

# The column that a fit would take for the patient, from small fits. In a sample of rows an id may
# never repeat, so each identifier that seems not to is tried on a sample of its own values.
infer_patient <- function(source, rows, taken) {
  pilot_by <- function(id) {
    sample <- source$sample(rows / source$rows, id)
    sample <- sample[!names(sample) %in% taken]
    # The pilot needs a feature, whichever columns are left.
    filler <- utils::tail(make.unique(c(names(sample), "x")), 1L)
    sample[[filler]] <- sin(seq_len(nrow(sample)))
    model <- tryCatch(
      suppressMessages(fit_table(sample, NULL, list(names_from = FALSE, time = FALSE))),
      odx_error_data = function(error) NULL # The fit itself will say what is wrong.
    )
    list(sample = sample, model = model, id = if (!is.null(model)) describe(model)$id)
  }
  pilot <- pilot_by(NULL)
  if (is.null(pilot$model) || !is.null(pilot$id)) {
    return(pilot$id)
  }
  columns <- odx_columns(pilot$model)
  identifiers <- columns$name[columns$role == "ignored" & grepl("identifier|counter", columns$note)]
  for (name in intersect(identifiers, source$names)) {
    id <- if (mean(duplicated(pilot$sample[[name]])) < 0.5) pilot_by(name)$id
    if (!is.null(id)) {
      return(id)
    }
  }
  NULL
}
