#' Scores or proposed outcomes as a vector
#'
#' @inheritParams odx_score
#' @param object A model from [odx_fit()].
#' @param type A column of [odx_score()] (`"score"`, `"p_value"`, `"outlier"`) or of
#'   [odx_cbr_classify()] (`"class"`, `"best"`, `"confidence"`, `"estimate"`). By default `"class"`
#'   for a case base, `"estimate"` for a numeric outcome, and otherwise `"score"`. `"prob"` gives a
#'   matrix of each class's calibrated chance, also for a row that odx declines.
#' @return One value for each row. It is `NA` where odx gives no verdict or declines.
#' @examples
#' predict(odx_fit(iris), head(iris))
#' predict(odx_fit(Species ~ ., iris), head(iris))
#' @export
predict.odx_model <- function(object, newdata = NULL, type = NULL, ...) {
  for (name in intersect(c("new_data", "data", "newx"), ...names())) {
    abort("argument", "give the new rows as `newdata`, not `", name, "`")
  }
  refuse_lazy(newdata, "newdata", "Or use odx_score() or odx_cbr_classify(), which take it.")
  verbs <- list(
    score = odx_score, p_value = odx_score, outlier = odx_score,
    class = odx_cbr_classify, best = odx_cbr_classify, confidence = odx_cbr_classify,
    estimate = odx_cbr_classify, prob = vote_shares
  )
  about <- describe(object)
  proposal <- if (isTRUE(about$numeric_outcome)) "estimate" else "class"
  type <- type %||% if (is.null(about$outcome)) "score" else proposal
  if (!is_string(type) || !type %in% names(verbs)) {
    abort("option", "`type` must be one of ", quoted(names(verbs)))
  }
  verbs[[type]](object, newdata, ...)[[type]] %||%
    abort("option", "this outcome has no \"", type, "\": use type = \"", proposal, "\"")
}

vote_shares <- function(model, newdata, ...) {
  result <- odx_cbr_classify(model, newdata, ..., votes = TRUE)
  shares <- as.matrix(result[startsWith(names(result), "vote_")])
  colnames(shares) <- sub("^vote_", "", colnames(shares))
  # In the C locale, a class finds its column only if both are marked alike.
  if (is_unmarked_utf8(levels(as.factor(result$best)))) {
    colnames(shares) <- as_read(colnames(shares))
  }
  list(prob = shares)
}
