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
    columns <- new_columns(newdata, wanted, model[["types"]])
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
  result <- ask(verb, model, newdata, options, about)
  if (is.null(about$id) && is.null(about$outcome) && is.null(about$effect)) {
    return(result)
  }
  with_own_types(result, about, model[["types"]], id_column(newdata, about$id))
}

id_column <- function(data, name) {
  position <- if (is.list(data) && !is.null(name)) match(name, as_utf8(names(data)), 0L)
  if (isTRUE(position > 0L)) as_vector_column(.subset2(data, position))
}

as_vector_column <- function(column) if (is.atomic(column) && is.null(dim(column))) column
