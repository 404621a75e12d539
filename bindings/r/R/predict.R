#' Scores or proposed outcomes as a vector
#'
#' @inheritParams odx_score
#' @param object A model from [odx_fit()].
#' @param type A column of [odx_score()] (`"score"`, `"p_value"`, `"outlier"`) or of
#'   [odx_cbr_classify()] (`"class"`, `"best"`, `"confidence"`). By default `"class"` for a case
#'   base, and otherwise `"score"`.
#' @return One value for each row. It is `NA` where odx gives no verdict or declines.
#' @examples
#' predict(odx_fit(iris), head(iris))
#' predict(odx_fit(Species ~ ., iris), head(iris))
#' @export
predict.odx_model <- function(object, newdata = NULL, type = NULL, ...) {
  verbs <- list(
    score = odx_score, p_value = odx_score, outlier = odx_score,
    class = odx_cbr_classify, best = odx_cbr_classify, confidence = odx_cbr_classify
  )
  type <- type %||% if (is.null(describe(object)$outcome)) "score" else "class"
  if (!is_string(type) || !type %in% names(verbs)) {
    abort("option", "`type` must be one of ", quoted(names(verbs)))
  }
  verbs[[type]](object, newdata, ...)[[type]]
}
