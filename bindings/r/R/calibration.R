#' Plot a case base's calibration
#'
#' Sorts the rows into bins of equal size, and sets what odx said against what happened. Points on
#' the diagonal are well calibrated. The bars are 95% intervals. For a numeric outcome, each point
#' is a bin's mean `estimate` against its mean outcome, and declined rows are left out.
#'
#' @param model A model fitted with an `outcome`.
#' @param newdata Rows that have the outcome. The fitted table will do if the model has an `id`,
#'   since a patient's own cases are then left out.
#' @param class With a class, its calibrated chance is set against how often it is true. Without,
#'   `confidence` is set against how often `best` is right. Not for a numeric outcome.
#' @param bins The largest number of bins.
#' @param ... Passed on to [plot()].
#' @param costs As in [odx_cbr_classify()]: they change which class is `best`, and so its
#'   `confidence`. By default, those of the fit.
#' @return Invisibly, a data frame with one row for each bin: `rows`, `predicted`, `observed`, and
#'   the interval from `low` to `high`.
#' @examples
#' past <- seq(1, 150, by = 2)
#' odx_plot_calibration(odx_fit(Species ~ ., iris[past, ]), iris[-past, ], bins = 3)
#' @export
odx_plot_calibration <- function(model, newdata, class = NULL, bins = 10L, ..., costs = NULL) {
  if (!is.numeric(bins) || length(bins) != 1L || !isTRUE(bins >= 1)) {
    abort("argument", "`bins` must be a number of 1 or more")
  }
  pairs <- calibration_pairs(model, newdata, class, costs)
  pairs <- pairs[stats::complete.cases(pairs), ]
  if (nrow(pairs) == 0L) abort("data", "no row has both a proposal and a known outcome")
  # Equal predictions share a bin, so that the order of the rows does not matter.
  bin <- ceiling(bins * rank(pairs$predicted) / nrow(pairs))
  points <- do.call(rbind, unname(lapply(split(pairs, bin), calibration_point)))
  is_rate <- is.logical(pairs$observed)
  limits <- range(points[-1L], na.rm = TRUE)
  defaults <- list(
    x = points$predicted, y = points$observed, xlim = limits, ylim = limits, pch = 19L,
    xlab = if (is_rate) "Predicted chance" else "Estimate",
    ylab = if (is_rate) "Observed rate" else "Mean outcome"
  )
  do.call(graphics::plot, c(list(...), defaults[setdiff(names(defaults), ...names())]))
  graphics::abline(0, 1, lty = 2L, col = "grey50")
  graphics::segments(points$predicted, points$low, y1 = points$high)
  invisible(points)
}

calibration_pairs <- function(model, newdata, class, costs) {
  refuse_lazy(newdata, "newdata")
  result <- odx_cbr_classify(model, newdata, votes = !is.null(class), costs = costs)
  # The core reads the outcomes, so that "Yes" and "yes " are one here as they are in the fit.
  truth <- suppressMessages(ask(c_identify, model, newdata, list(outcome = TRUE)))$outcome
  if (isTRUE(describe(model)$numeric_outcome)) {
    return(data.frame(predicted = result$estimate, observed = truth))
  }
  labels <- sub("^vote_", "", grep("^vote_", names(result), value = TRUE))
  if (is.null(class)) {
    best <- suppressMessages(ask(c_classify, model, newdata, list(costs = costs)))$best
    return(data.frame(
      predicted = result$confidence, observed = as.character(best) == as.character(truth)
    ))
  }
  if (length(class) != 1L || !as.character(class) %in% labels) {
    abort("argument", "`class` must be one of ", quoted(labels))
  }
  data.frame(
    predicted = result[[paste0("vote_", class)]],
    observed = as.character(truth) == as.character(class)
  )
}

calibration_point <- function(pairs) {
  rows <- nrow(pairs)
  observed <- mean(pairs$observed)
  interval <- if (is.logical(pairs$observed)) {
    stats::binom.test(sum(pairs$observed), rows)$conf.int
  } else {
    observed + c(-1, 1) * stats::qt(0.975, max(rows - 1L, 1L)) * stats::sd(pairs$observed) /
      sqrt(rows)
  }
  data.frame(
    rows = rows, predicted = mean(pairs$predicted), observed = observed,
    low = interval[[1L]], high = interval[[2L]]
  )
}
