# What odx_influence() needs so that its coefficients, and with them DFBETAS, are those of lm().

# Influence keeps no model, so terms such as log(x) and a:b are worked out here as lm() would.
apply_influence_formula <- function(formula, columns, options) {
  parts <- read_formula(formula)
  if (is.null(parts$left)) abort("option", "the formula needs a response, as in hgb ~ hct")
  if (is_plain_formula(parts)) {
    given <- apply_plain_formula(parts, columns, options, "response")
    predictors <- possible_predictors(given$columns, given$options)
    # A dot leaves the choice of predictors to the core.
    if (parts$has_dot || !any(vapply(predictors, has_own_contrasts, NA))) {
      return(given)
    }
  }
  refuse_repeated(options, c("response", "features"))
  carried <- columns[names(columns) %in% c(options[["id"]], options[["by"]])]
  measured <- columns[!names(columns) %in% setdiff(names(carried), as_utf8(all.vars(formula)))]
  frame <- model_frame(formula, measured)
  design <- stats::model.matrix(attr(frame, "terms"), frame)[, -1L, drop = FALSE]
  terms <- as_utf8(colnames(design))
  response <- with_utf8_names(as.list(frame[1L]))
  options[["response"]] <- names(response)
  options[["features"]] <- terms
  # A term such as age:sex is a number, and its zeros are no code for missing.
  derived <- setdiff(terms, names(columns))
  options[["types"]] <- with_default(options[["types"]], derived, "numeric")
  options[["missing"]] <- with_default(options[["missing"]], derived, list())
  computed <- c(flatten_columns(response), matrix_columns(design, terms))
  list(columns = c(carried[!names(carried) %in% names(computed)], computed), options = options)
}

with_default <- function(by_name, names, value) {
  names <- setdiff(names, names(by_name))
  if (length(names) == 0L) {
    return(by_name)
  }
  c(by_name, stats::setNames(rep(list(value), length(names)), names))
}

# As lm() makes it, but incomplete rows keep their places.
model_frame <- function(formula, columns) {
  symbols <- all.vars(formula)
  spelt <- match(names(columns), as_utf8(symbols))
  names(columns) <- ifelse(is.na(spelt), as_native(names(columns)), symbols[spelt])
  frame <- tryCatch(
    stats::model.frame(formula, list2DF(columns), na.action = stats::na.pass),
    error = function(error) abort("data", "the formula cannot be used: ", conditionMessage(error))
  )
  for (name in names(Filter(is.character, frame))) frame[[name]] <- as_term(frame[[name]], name)
  complete <- stats::complete.cases(frame)
  for (name in names(Filter(is.factor, frame))) {
    used <- levels(droplevels(frame[[name]][complete]))
    if (length(used) < 2L) abort("data", "column ", quoted(name), " needs two or more categories")
    if (length(used) < nlevels(frame[[name]])) frame[[name]] <- factor(frame[[name]], used)
  }
  frame
}

# Text as a factor, with blanks missing. Numbers in text would each become a category.
as_term <- function(text, name) {
  text <- trimws(as_utf8(text))
  text[!nzchar(text)] <- NA
  if (isTRUE(mean(grepl("^[-+<>=.]*[0-9][0-9.,eE+-]*$", text[!is.na(text)])) > 0.5)) {
    abort(
      "data", "column ", quoted(name), " holds numbers as text, in a formula with computed terms ",
      "or contrasts: wrap it in as.numeric() or factor()"
    )
  }
  factor(text)
}

possible_predictors <- function(columns, options) {
  wanted <- unlist(options[["features"]]) %||% names(columns)
  others <- c("", unlist(options[c("response", "id", "by")]))
  columns[intersect(names(columns), setdiff(wanted, others))]
}

# The core knows R's default contrasts. Any others need model.matrix().
has_own_contrasts <- function(column) {
  if (!is.factor(column) && !is.character(column) && !is.logical(column)) {
    return(FALSE)
  }
  kind <- 1L + is.ordered(column)
  !is.null(attr(column, "contrasts")) ||
    isTRUE(getOption("contrasts")[kind] != c("contr.treatment", "contr.poly")[[kind]])
}

# Tells the core which factors are ordered, and the order that the locale gives to text.
with_level_orders <- function(columns, options) {
  columns <- possible_predictors(columns, options)
  if (any(vapply(columns, has_own_contrasts, NA))) {
    note("DFBETAS uses R's default contrasts. For those that you set, name each term in a formula.")
  }
  ordered <- names(Filter(is.ordered, columns))
  if (length(ordered) > 0L) options[["ordered"]] <- options[["ordered"]] %||% ordered
  for (name in setdiff(names(Filter(is.character, columns)), names(options[["levels"]]))) {
    labels <- unique(columns[[name]])
    if (length(labels) > most_parameters) next
    labels <- as_utf8(labels)
    labels <- sort(labels[validUTF8(labels)])
    options[["levels"]] <- c(options[["levels"]], stats::setNames(list(as.list(labels)), name))
  }
  options
}

# The core's limit. Text with more labels is no predictor, and is slow to sort.
most_parameters <- 4096L
