#' How unusual each row is
#'
#' Gives each row a score and a p-value, and a reason for each row that it flags.
#'
#' A training row is never its own neighbour, so scoring the training table again gives the
#' training scores. A row's score does not depend on the other patients' rows, so a table can be
#' scored in parts, as long as each patient's rows stay together. Another machine may differ in the
#' last digits.
#' Scoring also runs [odx_check()] on the batch; to give each part the whole table's answer, pass
#' `changed = odx_check(model, whole)$name`.
#'
#' @param model A model from [odx_fit()].
#' @param newdata New rows: a data frame, a matrix, a named list or, for most functions, a
#'   [table in a database or on Spark][odx_databases]. Columns are matched by name and categories by
#'   label, and extra columns are ignored. `NULL` means the training rows.
#' @param ... Further options, such as `threads`. An unknown option is an error that lists the
#'   valid ones.
#' @param rows Only these rows: positions from 1, or one logical value for each row.
#' @param id Only the rows that have these ids.
#' @return A data frame with one row for each row, in order:
#'
#'   | Column | Meaning |
#'   | --- | --- |
#'   | `row`, `id` | The position from 1, and the id if the model has one |
#'   | `score` | Higher is more unusual |
#'   | `p_value` | The chance that an error-free row scores this high |
#'   | `outlier` | Whether the row is flagged; `NA` if it was not judged |
#'   | `status` | `"ok"`, or `"insufficient_data"` if too much of the row is missing |
#'   | `feature` | The column with the largest part in the score |
#'   | `reason` | For a flagged row, a sentence in the table's own units |
#'   | `note` | A stray word, an unseen category, or a batch that fails [odx_check()] |
#'   | `p_same_patient` | With history, the p-value for the visit being this patient's |
#'   | `time`, `unit` | If the model has them |
#' @examples
#' fit <- odx_fit(iris)
#' mistyped <- transform(iris[1:3, ], Sepal.Width = c(3.5, 30, 3.2))
#' odx_score(fit, mistyped)
#' @export
odx_score <- function(model, newdata = NULL, ..., rows = NULL, id = NULL) {
  ask_typed(c_score, model, newdata, chosen(list(...), rows, id))
}

chosen <- function(options, rows, id) {
  options$rows <- rows
  options$id <- id
  options
}

#' Each column's part in a row's score
#'
#' @inheritParams odx_score
#' @param ... Further options: `columns`, the columns to show; `cutoffs`, the two quantiles that
#'   set the bands, by default `c(0.9, 0.99)`; `threads`.
#' @return A data frame with one row for each row and column, each row's largest contribution first:
#'
#'   | Column | Meaning |
#'   | --- | --- |
#'   | `row`, `id`, `feature` | The cell |
#'   | `value`, `expected` | A number, and what was expected, in the table's own units |
#'   | `category`, `expected_category` | The same for a categorical column |
#'   | `deviation` | How far the cell is from what was expected, on the column's scale |
#'   | `contribution` | Its part of the score; a row's contributions sum to its score |
#'   | `cutoff_warning`, `cutoff_extreme` | Quantiles of `deviation` over the training rows |
#'   | `band` | `"normal"`, `"warning"` or `"extreme"` |
#'   | `time`, `unit` | If the model has them |
#' @seealso [plot.odx_model()] draws it.
#' @examples
#' fit <- odx_fit(iris)
#' odx_explain(fit, rows = 42)
#' @export
odx_explain <- function(model, newdata = NULL, ..., rows = NULL, id = NULL) {
  ask_typed(c_explain, model, newdata, chosen(list(...), rows, id))
}

#' The cells that are probably wrong
#'
#' Lists the cells that account for the rows that [odx_score()] flags, with the surest error first.
#' Values that are only rare come last. It changes no data.
#'
#' @inheritParams odx_score
#' @param reviewed The `key` of each finding that someone has already looked at. These are left out.
#' @param ... Further options: `all = TRUE` lists every cell, with no `kind` for an ordinary one;
#'   `threads`.
#' @return A data frame with one row for each finding:
#'
#'   | Column | Meaning |
#'   | --- | --- |
#'   | `row`, `id`, `feature` | The cell |
#'   | `value`, `category` | Its number, or its category |
#'   | `expected`, `low`, `high` | The prediction from the rest of the row, with a 95% interval |
#'   | `expected_category` | The same for a categorical column |
#'   | `p_value` | The chance that an error-free cell is as far from its prediction |
#'   | `evidence` | The log of how many times better an error explains the cell |
#'   | `kind` | An error such as `"decimal"` or `"code"`; `"conflict"`; or `"extreme"` |
#'   | `suggestion` | The corrected value, where one is clearly the likeliest |
#'   | `reason` | A sentence that names what the cell conflicts with |
#'   | `key` | Stands for this value of this patient, in any model and any order of the rows |
#'   | `time`, `unit` | If the model has them |
#' @examples
#' fit <- odx_fit(iris)
#' mistyped <- transform(iris[1:3, ], Sepal.Width = c(3.5, 30, 3.2))
#' odx_cells(fit, mistyped)[c("row", "kind", "suggestion", "reason")]
#' @export
odx_cells <- function(model, newdata = NULL, ..., reviewed = NULL, rows = NULL, id = NULL) {
  options <- chosen(list(...), rows, id)
  options$reviewed <- if (!is.null(reviewed)) as.character(reviewed[!is.na(reviewed)])
  ask_typed(c_cells, model, newdata, options)
}

#' The nearest training rows
#'
#' In a case base these are the precedents, found by the classifier's own measure of similarity.
#'
#' @inheritParams odx_score
#' @param ... Further options: `k`, how many to list; `threads`.
#' @return A data frame with k rows for each row: `row`, `id`, `rank`, `neighbour_row`,
#'   `neighbour_id`, `distance`, and in a case base each neighbour's `outcome` and `effect`.
#' @examples
#' cases <- odx_fit(Species ~ ., iris)
#' odx_neighbours(cases, rows = 71, k = 3)
#' @export
odx_neighbours <- function(model, newdata = NULL, ..., rows = NULL, id = NULL) {
  ask_typed(c_neighbours, model, newdata, chosen(list(...), rows, id))
}

#' Check a new batch against the training rows
#'
#' Finds the columns that have changed units, gone missing, gained categories or drifted. Run it
#' before anyone reads the batch's alarms.
#'
#' @inheritParams odx_score
#' @param newdata The new batch.
#' @return A data frame with one row for each such column or test: `name`, `problem`, `detail`,
#'   and the `group` of `by` that it is in.
#' @examples
#' fit <- odx_fit(iris)
#' odx_check(fit, transform(iris, Petal.Length = Petal.Length * 10))
#' @export
odx_check <- function(model, newdata, ...) {
  if (is_remote(newdata)) {
    return(check_remote(model, newdata, list(...)))
  }
  ask(c_check, model, newdata, list(...))
}
