# A formula and a table may come in either order, as in lm() and in a pipe.
formula_and_columns <- function(data, formula) {
  if (inherits(data, "formula")) {
    return(list(formula = data, columns = table_columns(formula, "data")))
  }
  if (!is.null(formula) && !inherits(formula, "formula")) {
    abort("argument", "the second argument must be a formula: give options by name")
  }
  list(formula = formula, columns = table_columns(data, "data"))
}

# As as_options(), but `id = table$id` gives the cells of a column where its name is wanted.
column_options <- function(columns, options) {
  for (option in intersect(c("id", "outcome", "effect", "by", "response"), names(options))) {
    value <- options[[option]]
    if (length(value) < 2L || all(value %in% names(columns))) next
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
  terms <- vapply(parts$terms, as.character, "")
  removed <- vapply(parts$removed, as.character, "")
  absent <- setdiff(c(terms, removed), names(columns))
  if (length(absent) > 0L) {
    abort("data", "the formula names ", quoted(absent), ", which the table does not have")
  }
  if (!is.null(parts$left)) options[[left_option]] <- as.character(parts$left)
  if (!parts$has_dot) options[["features"]] <- terms
  removed <- setdiff(removed, unlist(options[c("id", "by", "outcome", "effect")]))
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

# Influence keeps no model, so terms such as log(x) and a:b are worked out here as lm() would.
apply_influence_formula <- function(formula, columns, options) {
  parts <- read_formula(formula)
  if (is.null(parts$left)) abort("option", "the formula needs a response, as in hgb ~ hct")
  if (is_plain_formula(parts)) {
    return(apply_plain_formula(parts, columns, options, "response"))
  }
  refuse_repeated(options, c("response", "features"))
  carried <- columns[names(columns) %in% c(options[["id"]], options[["by"]])]
  measured <- columns[!names(columns) %in% setdiff(names(carried), all.vars(formula))]
  frame <- tryCatch(
    stats::model.frame(formula, list2DF(measured), na.action = stats::na.pass),
    error = function(error) abort("data", "the formula cannot be used: ", conditionMessage(error))
  )
  for (name in names(Filter(is.character, frame))) frame[[name]] <- as_term(frame[[name]], name)
  design <- stats::model.matrix(attr(frame, "terms"), frame)[, -1L, drop = FALSE]
  options[["response"]] <- names(frame)[[1L]]
  options[["features"]] <- colnames(design)
  # The zeros of a term such as age:sex are no code for missing.
  derived <- setdiff(colnames(design), c(names(columns), names(options[["missing"]])))
  no_codes <- stats::setNames(rep(list(list()), length(derived)), derived)
  if (length(derived) > 0L) options[["missing"]] <- c(options[["missing"]], no_codes)
  computed <- c(flatten_columns(as.list(frame[1L])), matrix_columns(design, colnames(design)))
  list(columns = c(carried[!names(carried) %in% names(computed)], computed), options = options)
}

# Text as a factor, with blanks missing. Numbers in text would each become a category.
as_term <- function(text, name) {
  text <- trimws(text)
  text[!nzchar(text)] <- NA
  if (isTRUE(mean(grepl("^[-+<>=.]*[0-9][0-9.,eE+-]*$", text[!is.na(text)])) > 0.5)) {
    abort(
      "data", "column ", quoted(name), " holds numbers as text, in a formula with computed terms: ",
      "wrap it in as.numeric() or factor()"
    )
  }
  labels <- factor(text)
  if (nlevels(labels) < 2L) abort("data", "column ", quoted(name), " needs two or more categories")
  labels
}
