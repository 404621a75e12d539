#' The rows that sway a regression
#'
#' Fits `response` on `features` by least squares with an intercept, and gives the measures of
#' [stats::influence.measures()] for each row. A row with a missing value keeps its place, and gets
#' missing measures.
#'
#' DFBETAS depends on how categories are coded. As in [lm()], a factor's baseline is its first
#' level, and an ordered factor has polynomial contrasts. A formula that names each term also heeds
#' other [contrasts()].
#'
#' @inheritParams odx_fit
#' @param formula Instead of `response` and `features`, a formula such as `hgb ~ hct`. It may come
#'   before `data`, and may hold computed terms and interactions as in [lm()].
#' @param ... Further options: `coefficients = TRUE` adds each coefficient's DFBETAS; `by` fits each
#'   subgroup apart, as does a grouped table; `types`, `missing` and `threads` are as in
#'   [odx_fit()].
#' @param response The numeric column to predict.
#' @param features The predictors. By default odx chooses them, as [odx_fit()] does.
#' @param id A column to carry into the result.
#' @param cutoff By default a row is flagged if its studentised residual is significant at 5% after
#'   Bonferroni's correction, or its Cook's distance is above 1. `"small"` flags any measure above
#'   1 in size, and `"large"` uses the cutoffs for large samples, such as 4/n.
#' @return A data frame of class `odx_influence`, with one row for each row: `row`, `id`,
#'   `residual`, `leverage`, `cooks_d`, `dffits`, `dfbetas` (the largest in size), `outlier`,
#'   `studentised`, `cooks_cutoff` and `studentised_cutoff`. [plot()] and [odx_report()] take it.
#' @examples
#' influence <- odx_influence(stack.loss ~ ., stackloss, cutoff = "large")
#' subset(influence, outlier)
#' plot(influence)
#' @export
odx_influence <- function(data, formula = NULL, ..., response = NULL, features = NULL, id = NULL,
                          cutoff = NULL) {
  given <- formula_and_columns(data, formula)
  given$options <- column_options(
    given$columns, list(..., response = response, features = features, id = id, cutoff = cutoff)
  )
  given$options <- with_groups(given$options, given$groups, given$formula)
  if (!is.null(given$formula)) {
    given <- apply_influence_formula(given$formula, given$columns, given$options)
  }
  options <- with_level_orders(given$columns, given$options)
  result <- relay(.Call(c_influence, NULL, training_columns(given$columns, options), options))
  result <- with_own_types(result, list(), list(), id_column(given$columns, options[["id"]]))
  described <- options[intersect(c("response", "features", "by"), names(options))]
  attr(result, "regression") <- lapply(described, unlist)
  class(result) <- c("odx_influence", class(result))
  result
}
