# A model is a list of plain vectors, and RDS files hold it as such: a later release may add parts,
# but must go on reading these. `bytes` is the core's stored format, and must come first.
model_format <- 1L

new_model <- function(bytes, types = list()) {
  model <- list(bytes = bytes, format = model_format, types = types)
  class(model) <- "odx_model"
  model
}

# What odx_describe says of the model. Every use of a model starts here, so it also checks it.
describe <- function(model) {
  if (!inherits(model, "odx_model") || !is.list(model) || !is.integer(model[["format"]])) {
    abort("argument", "`model` must be a model from odx_fit(), not ", class(model)[[1L]])
  }
  if (model[["format"]] > model_format) {
    abort("version", "this model was saved by a newer release of odx: update the package")
  }
  relay(.Call(c_describe, model))
}

# The columns and options with which to call a verb.
request <- function(model, about, newdata, options) {
  columns <- NULL
  if (!is.null(newdata)) {
    wanted <- c(about$inputs, if (is_string(options[["truth"]])) as_utf8(options[["truth"]]))
    if (is.character(options[["context"]])) wanted <- c(wanted, as_utf8(options[["context"]]))
    note_unused_groups(newdata, about)
    columns <- new_columns(newdata, wanted, model[["types"]], about)
    attr(columns, "row_keys") <- attr(newdata, "odx_rows", exact = TRUE)
  }
  if (is.logical(options[["rows"]])) {
    row_count <- if (is.null(columns)) about$rows else max(0L, lengths(columns))
    options[["rows"]] <- row_positions(options[["rows"]], row_count)
  }
  list(columns = columns, options = as_options(options))
}

# Calls a verb of the form (model, rows, options).
ask <- function(verb, model, newdata, options, about = describe(model)) {
  force(about)
  given <- request(model, about, newdata, options)
  relay(.Call(verb, model, given$columns, given$options))
}

# The same, for a verb whose result holds ids or outcomes.
ask_typed <- function(verb, model, newdata, options) {
  about <- describe(model)
  if (is_remote(newdata)) {
    return(ask_remote(verb, model, newdata, options))
  }
  refuse_remote_option(options, "into")
  keep <- options[["keep"]]
  if (!is.null(keep)) options[["keep"]] <- NULL
  result <- ask(verb, model, newdata, options, about)
  if (!is.null(about$id) || !is.null(about$outcome) || !is.null(about$effect)) {
    result <- with_own_types(result, about, model[["types"]], id_column(newdata, about$id))
  }
  if (is.null(keep)) result else with_kept(result, newdata, keep, about)
}

# Adds the columns `keep` of the new rows to a result.
with_kept <- function(result, newdata, keep, about) {
  if (is.null(newdata)) abort("option", "`keep` names columns of `newdata`: give the table too")
  columns <- table_columns(newdata, "newdata")
  for (name in kept_names(keep, names(columns), names(result), about)) {
    result[[name]] <- columns[[name]][result$row]
  }
  result
}

kept_names <- function(keep, available, taken, about) {
  if (!is.character(keep) || anyNA(keep)) abort("option", "`keep` must be names of columns")
  keep <- unique(as_utf8(keep))
  absent <- setdiff(keep, available)
  if (length(absent) > 0L) {
    abort("option", "`keep` names ", quoted(absent), ", which the table does not have")
  }
  keep <- setdiff(keep, c(intersect(about$id, "id"), intersect(about$time, "time")))
  # Databases do not tell names apart by their case.
  clashes <- keep[tolower(keep) %in% tolower(taken)]
  if (length(clashes) > 0L) {
    abort(
      "option", "the result has a column ", quoted(clashes), " of its own: to keep the table's, ",
      "copy it under another name first"
    )
  }
  keep
}

id_column <- function(data, name) {
  position <- if (is.list(data) && !is.null(name)) match(name, as_utf8(names(data)), 0L)
  if (isTRUE(position > 0L)) as_vector_column(.subset2(data, position))
}

as_vector_column <- function(column) if (is.atomic(column) && is.null(dim(column))) column
