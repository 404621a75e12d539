#' @importFrom generics tidy
#' @export
generics::tidy

#' @importFrom generics glance
#' @export
generics::glance

#' @importFrom generics augment
#' @export
generics::augment

#' Tidy a model
#'
#' `tidy()` gives a row for each column, `glance()` one row for the model, and `augment()` adds the
#' verdicts to a table.
#'
#' @inheritParams odx_score
#' @param x A model from [odx_fit()].
#' @param data The training table, as it was fitted. Each row then leaves itself out, in a case base
#'   too. The model keeps only the columns that it uses, so without a table `augment()` gives the
#'   verdicts alone.
#' @param newdata,new_data New rows, under either name.
#' @return `tidy()` returns the result of [odx_columns()]. `glance()` returns `method`, `nobs`,
#'   `features`, `flagged`, `not_judged`, `alpha`, `outcome`, `classifier` and `retained`.
#'   `augment()` returns the table in its own class, with the columns of [odx_score()] as `.score`,
#'   `.outlier` and so on; for a case base also `.class`, `.class_status`, `.best`, `.confidence`
#'   and `.class_note`.
#' @examples
#' fit <- odx_fit(iris)
#' tidy(fit)
#' glance(fit)
#' head(augment(fit, iris))
#' @export
tidy.odx_model <- function(x, ...) odx_columns(x)

#' @rdname tidy.odx_model
#' @export
glance.odx_model <- function(x, ...) {
  about <- describe(x)
  data.frame(
    method = about$method, nobs = about$rows, features = length(about$features),
    flagged = about$flagged, not_judged = about$not_judged, alpha = about$alpha %||% NA_real_,
    outcome = about$outcome %||% NA_character_, classifier = about$classifier %||% NA_character_,
    retained = about$retained %||% 0L
  )
}

#' @rdname tidy.odx_model
#' @export
augment.odx_model <- function(x, data = NULL, newdata = NULL, ..., new_data = NULL) {
  if (!is.null(newdata) && !is.null(new_data)) {
    abort("argument", "give `newdata` or `new_data`, not both")
  }
  newdata <- newdata %||% new_data
  refuse_lazy(newdata, "newdata", "For scores beside its columns, use odx_score(keep = ).")
  if (any(c("rows", "id") %in% ...names())) {
    abort("option", "augment() answers for every row: subset the table, or use odx_score()")
  }
  if (is.null(newdata) && !is.null(data)) {
    check_training_table(x, data)
    note_unused_groups(data, describe(x))
  }
  scores <- odx_score(x, newdata, ...)
  verdicts <- dotted(scores)
  if (!is.null(describe(x)$outcome)) {
    classes <- odx_cbr_classify(x, newdata, ...)
    names(classes) <- sub("^(status|note)$", "class_\\1", names(classes))
    verdicts <- c(verdicts, dotted(classes))
  }
  table <- newdata %||% data %||% scores[names(scores) %in% c("row", "id")]
  if (!is.data.frame(table)) table <- list2DF(table_columns(table, "newdata"))
  for (name in names(verdicts)) table[[name]] <- verdicts[[name]]
  if (inherits(table, "data.table")) data.table::setalloccol(table) else table
}

dotted <- function(result) {
  columns <- as.list(result)[!names(result) %in% c("row", "id")]
  stats::setNames(columns, paste0(".", names(columns)))
}

# Beside a table that has since been sorted or filtered, the verdicts would go to other patients.
check_training_table <- function(model, data) {
  fingerprints <- function(rows) suppressMessages(ask(c_identify, model, rows, list()))$fingerprint
  if (!identical(fingerprints(data), fingerprints(NULL), num.eq = FALSE, single.NA = FALSE)) {
    abort("data", "`data` is not the table that was fitted, row for row: pass it as `newdata`")
  }
}
