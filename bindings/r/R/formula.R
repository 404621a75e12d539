# The options that give a column a role other than that of a feature.
role_options <- c(
  "id", "time", "by", "outcome", "effect", "names_from", "values_from", "units_from"
)

# A formula and a table may come in either order, as in lm() and in a pipe.
formula_and_columns <- function(data, formula) {
  if (inherits(data, "formula")) {
    columns <- table_columns(formula, "data")
    return(list(formula = data, columns = columns, groups = group_names(formula)))
  }
  if (!is.null(formula) && !inherits(formula, "formula")) {
    abort("argument", "the second argument must be a formula: give options by name")
  }
  list(formula = formula, columns = table_columns(data, "data"), groups = group_names(data))
}

# As as_options(), but `id = table$id` gives the cells of a column where its name is wanted.
column_options <- function(columns, options) {
  for (option in intersect(c(role_options, "response"), names(options))) {
    value <- options[[option]]
    if (length(value) < 2L || all(as_utf8(value) %in% names(columns))) next
    if (length(value) != max(0L, lengths(columns))) next
    name <- c(names(Filter(function(column) identical(column, value), columns)), "name")[[1L]]
    abort(
      "option", "`", option, "` takes the name of a column, not its values: write ", option, " = ",
      encodeString(name, quote = '"')
    )
  }
  as_options(options)
}

# The parts of a formula: `left`, `terms` and `removed` as expressions, and whether it has a dot.
read_formula <- function(formula) {
  terms <- stats::terms(formula, allowDotAsName = TRUE)
  if (attr(terms, "intercept") == 0L || !is.null(attr(terms, "offset"))) {
    abort("option", "odx takes no offset() and no `- 1` in a formula")
  }
  variables <- as.list(attr(terms, "variables"))[-1L]
  left <- if (attr(terms, "response") == 1L) variables[[1L]]
  right <- lapply(attr(terms, "term.labels"), str2lang)
  is_dot <- vapply(right, identical, NA, quote(.))
  list(
    left = left, terms = right[!is_dot], has_dot = any(is_dot),
    removed = variables[!variables %in% c(left, right)]
  )
}

is_plain_formula <- function(parts) {
  all(vapply(c(parts$left, parts$terms, parts$removed), is.name, NA))
}

# Puts a formula of plain columns into the options, with its left side as the option `left_option`.
# A dot leaves the choice of features to the core, which sets identifiers aside.
apply_plain_formula <- function(parts, columns, options, left_option) {
  refuse_repeated(options, c("features", if (!is.null(parts$left)) left_option))
  terms <- as_utf8(vapply(parts$terms, as.character, ""))
  removed <- as_utf8(vapply(parts$removed, as.character, ""))
  absent <- setdiff(c(terms, removed), names(columns))
  if (length(absent) > 0L) {
    abort("data", "the formula names ", quoted(absent), ", which the table does not have")
  }
  if (!is.null(parts$left)) options[[left_option]] <- as_utf8(as.character(parts$left))
  if (!parts$has_dot) options[["features"]] <- terms
  removed <- setdiff(removed, unlist(options[role_options]))
  list(columns = columns[!names(columns) %in% removed], options = options)
}

refuse_repeated <- function(options, names) {
  for (name in names) {
    if (!is.null(options[[name]])) abort("option", "give a formula or `", name, "`, not both")
  }
}

apply_fit_formula <- function(formula, columns, options) {
  parts <- read_formula(formula)
  if (!is_plain_formula(parts)) {
    computed <- Filter(Negate(is.name), c(parts$left, parts$terms, parts$removed))
    abort(
      "option", quoted(deparse1(computed[[1L]])), " is not a column. A model keeps no formula to ",
      "apply to new rows, so add the term to the table as a column"
    )
  }
  apply_plain_formula(parts, columns, options, "outcome")
}
