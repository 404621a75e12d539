#' Propose an outcome from past cases, or decline
#'
#' With no new rows, each stored case is classified by the others.
#'
#' @inheritParams odx_score
#' @param model A model fitted with an `outcome`.
#' @param ... Further options: `votes = TRUE` adds each class's chance; `costs` gives the cost of
#'   missing each class, as in `c(stroke = 20)`; `rule`, `priors`,
#'   `thresholds` and `floor` steer the `"bayes"` classifier; `threads`.
#' @return A data frame with one row for each row:
#'
#'   | Column | Meaning |
#'   | --- | --- |
#'   | `row`, `id` | The position from 1, and the id if the model has one |
#'   | `class` | The proposed outcome, in the outcome's own type; `NA` unless `status` is `"ok"` |
#'   | `status` | `"ok"`, `"no_precedent"`, `"ambiguous"` or `"insufficient_data"` |
#'   | `best` | The leading class, whatever the status |
#'   | `confidence` | The chance that `best` is right |
#'   | `note` | A stray word or an unseen category in the row |
#'
#'   If the outcome is a measurement, `estimate`, `low` and `high` (a 90% interval) take the place
#'   of `class` and `confidence`, and `best` is the estimate whatever the status.
#' @seealso [odx_neighbours()] lists the precedents, and [odx_explain()] says what sets a declined
#'   case apart.
#' @examples
#' cases <- odx_fit(Species ~ ., iris)
#' today <- data.frame(
#'   Sepal.Length = c(5, 6.5), Sepal.Width = c(3.4, 30), Petal.Length = c(1.5, 5.5),
#'   Petal.Width = c(0.2, 2)
#' )
#' odx_cbr_classify(cases, today)
#' @export
odx_cbr_classify <- function(model, newdata = NULL, ..., rows = NULL, id = NULL) {
  ask_typed(c_classify, model, newdata, chosen(list(...), rows, id))
}

#' Which columns speak for a proposal, and which against
#'
#' @inheritParams odx_cbr_classify
#' @param ... The options of [odx_cbr_classify()], but for `votes`.
#' @return A data frame with one row for each row and column, the strongest support first:
#'
#'   | Column | Meaning |
#'   | --- | --- |
#'   | `row`, `id`, `status`, `best` | As in [odx_cbr_classify()] |
#'   | `runner_up` | The class with the next largest chance |
#'   | `feature`, `value`, `category` | The cell |
#'   | `typical`, `typical_category` | What the nearest cases of `best` have |
#'   | `rival`, `rival_category` | What those of the runner-up have |
#'   | `support` | Above 0 if the column speaks for `best`, below 0 if for the runner-up |
#'
#'   A numeric outcome has no runner-up. There `support` is how far the column moves the estimate
#'   from that of an average case, in the outcome's units.
#' @examples
#' odx_cbr_explain(odx_fit(Species ~ ., iris), rows = 71)
#' @export
odx_cbr_explain <- function(model, newdata = NULL, ..., rows = NULL, id = NULL) {
  ask_typed(c_cbr_explain, model, newdata, chosen(list(...), rows, id))
}

#' Add confirmed cases
#'
#' The scales and weights stay as they were fitted. A case may bring a new label. One that is
#' already there, with the same id, features and outcome, is skipped. With `correct = TRUE`, a case
#' replaces any that has the same id, time and features but another outcome.
#'
#' @inheritParams odx_score
#' @param model A model fitted with an `outcome`.
#' @param newdata The confirmed cases, with their outcome.
#' @return A new model. The old one stays as it was.
#' @examples
#' cases <- odx_fit(Species ~ ., iris[1:100, ])
#' odx_cbr_retain(cases, iris[101:150, ])
#' @export
odx_cbr_retain <- function(model, newdata, ...) {
  given <- request(model, describe(model), newdata, list(...))
  bytes <- relay(.Call(c_retain, model, given$columns, given$options))
  new_model(bytes, with_new_levels(model$types, given$columns))
}

with_new_levels <- function(types, columns) {
  for (name in intersect(names(Filter(is.factor, types)), names(columns))) {
    labels <- as_utf8(as.character(sort(unique(columns[[name]]))))
    levels(types[[name]]) <- levels(as_levels_of(labels, types[[name]]))
  }
  types
}

#' What each case adds to the case base
#'
#' One case solves another when they share an outcome, lie within the option `radius`, and it is
#' nearer than any case of another outcome.
#'
#' @inheritParams odx_score
#' @param model A model fitted with an `outcome`.
#' @param queries Past queries, from which `uses` is counted. By default the other cases.
#' @return A data frame with one row for each case:
#'
#'   | Column | Meaning |
#'   | --- | --- |
#'   | `row`, `id`, `outcome` | The case |
#'   | `category` | `"pivotal"`, `"spanning"`, `"support"` or `"auxiliary"` |
#'   | `coverage`, `reachability` | How many cases it solves, and how many solve it |
#'   | `pivotal` | No other case solves it |
#'   | `inconsistent` | The other cases propose another outcome for it |
#'   | `isolated` | It has few other cases within the radius |
#'   | `uses` | How often it is retrieved |
#' @references After Smyth and Keane (IJCAI, 1995), and Szczepaniak and Duraj (Complexity, 2018).
#' @examples
#' cases <- odx_fit(Species ~ ., iris)
#' table(odx_cbr_competence(cases)$category)
#' @export
odx_cbr_competence <- function(model, queries = NULL, ...) {
  result <- ask(c_competence, model, queries, list(...))
  with_own_types(result, describe(model), model$types)
}

#' Cut a case base down
#'
#' Deletes the cases that add least, in the order auxiliary, support, spanning, pivotal.
#'
#' @inheritParams odx_score
#' @param model A model fitted with an `outcome`.
#' @param size The number of cases to keep, or a share below 1.
#' @return A new model. The old one stays as it was.
#' @seealso [odx_cbr_competence()]
#' @examples
#' odx_cbr_prune(odx_fit(Species ~ ., iris), size = 60)
#' @export
odx_cbr_prune <- function(model, size, ...) {
  about <- describe(model)
  pruned <- new_model(ask(c_prune, model, NULL, list(size = size, ...), about), model$types)
  # The levels of an id would still name the patients that were deleted.
  if (!is.null(about$id) && is.factor(model$types[[about$id]])) {
    kept <- levels(droplevels(suppressMessages(odx_score(pruned))$id))
    attr(pruned$types[[about$id]], "levels") <- as_utf8(kept)
  }
  pruned
}

#' Confusion counts and rates
#'
#' Evaluates a case base on its own cases, each left out in turn, or on new rows that have the
#' outcome. With `truth`, it evaluates the detector's flags.
#'
#' @inheritParams odx_score
#' @param truth Which rows really are outliers: a column of `newdata`, or a logical vector.
#' @return A data frame with one row for each class: `class`, `tp`, `fp`, `tn`, `fn`,
#'   `sensitivity`, `specificity`, `accuracy`, `error`, `mse` (the Brier score) and `declined`;
#'   also the `overall` accuracy, and the `baseline` of always naming the commonest class. A
#'   declined row counts as a miss. `ppv` and `npv` are the predictive values, and `auc` is the
#'   area under the ROC curve of the class's votes.
#'
#'   For a numeric outcome it has one row: `rmse`, `mae`, the `coverage` of the 90% interval,
#'   `declined`, and as `baseline` the RMSE of always naming the mean.
#' @seealso [odx_plot_calibration()]
#' @examples
#' odx_evaluate(odx_fit(Species ~ ., iris))
#' @export
odx_evaluate <- function(model, newdata = NULL, ..., truth = NULL) {
  ask(c_evaluate, model, newdata, list(..., truth = truth))
}
