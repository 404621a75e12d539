# As on the HTML page.
band_colours <- c(normal = "#4c88c4", warning = "#f2a127", extreme = "#c1272d")

#' Plot a model, or one row's explanation
#'
#' With `rows` or `id`, or for a single new row, draws a bar for each column of each such row: how
#' far the cell is from what was expected, with the two cutoffs marked. Otherwise draws every row's
#' score, and names the worst. For a result of [odx_influence()], draws Cook's distance by row.
#'
#' Where the model uses history, a chosen patient's finding is drawn among that patient's values
#' over time, with the band that was expected of each.
#'
#' The plots use base graphics, so they work on any device, such as [png()] and [pdf()].
#'
#' @inheritParams odx_score
#' @param x A model from [odx_fit()], or a result of [odx_influence()].
#' @param y New rows; `newdata` is another name for it.
#' @param ... Graphical parameters for [plot.default()], such as `main` and `xlim`.
#' @param newdata New rows. `NULL` means the training rows.
#' @param columns,cutoffs As in [odx_explain()].
#' @param top The most bars to draw, or the most flagged rows to name.
#' @param history Whether to draw the findings' histories in place of the bars, or the names of
#'   the columns whose histories to draw. By default they are drawn for an `id` that has findings
#'   with a history, and for any line of a long table.
#' @return The data frame that was drawn, invisibly.
#' @examples
#' flowers <- iris
#' flowers$Sepal.Width[42] <- 6.3
#' fit <- odx_fit(flowers)
#' plot(fit)
#' plot(fit, rows = 42)
#' @export
plot.odx_model <- function(x, y = NULL, ..., newdata = y, rows = NULL, id = NULL, columns = NULL,
                           cutoffs = NULL, top = 12L, history = NULL) {
  refuse_lazy(newdata, "newdata")
  scores <- odx_score(x, newdata, rows = rows, id = id)
  if (nrow(scores) == 0L) abort("data", "there are no rows to plot")
  if (is.null(rows) && is.null(id) && nrow(scores) > 1L) {
    if (any(history != FALSE)) abort("argument", "`history` needs `id` or `rows`")
    plot_scores(scores, top, list(...))
    return(invisible(scores))
  }
  series <- chosen_histories(x, newdata, scores, history, !is.null(id) && is.null(columns))
  plot_chosen(x, newdata, scores, series, !is.null(id), columns, cutoffs, top, list(...))
}

# The histories if there are any, and otherwise each row's bars.
plot_chosen <- function(model, newdata, scores, series, is_by_id, columns, cutoffs, top,
                        parameters) {
  pages <- if (length(series) > 0L) length(series) else nrow(scores)
  if (pages > prod(graphics::par("mfcol")) && grDevices::dev.interactive()) {
    was_asking <- grDevices::devAskNewPage(TRUE)
    on.exit(grDevices::devAskNewPage(was_asking))
  }
  if (length(series) > 0L) {
    for (one in series) plot_history(one, describe(model)$time, parameters)
    return(invisible(do.call(rbind, series)))
  }
  explanations <- suppressMessages(
    odx_explain(model, newdata, rows = unique(scores$row), columns = columns, cutoffs = cutoffs)
  )
  # A device that shows only the last page then shows the most unusual row of a patient.
  patients <- if (is_by_id) match(scores$id, scores$id) else seq_len(nrow(scores))
  for (i in order(patients, scores$score, na.last = FALSE)) {
    bars <- explanations[explanations$row == scores$row[[i]], ]
    plot_explanation(scores[i, ], bars, top, parameters)
  }
  invisible(explanations)
}

#' @rdname plot.odx_model
#' @export
plot.odx_influence <- function(x, ..., top = 12L) {
  if (!all(c("row", "cooks_d", "cooks_cutoff", "outlier") %in% names(x))) {
    return(plot(as.data.frame(x), ...))
  }
  cutoff <- unique(x$cooks_cutoff[is.finite(x$cooks_cutoff)])
  open_plot(list(...),
    x = range(x$row), y = range(0, x$cooks_d, cutoff, finite = TRUE) * 1.08,
    main = flagged_title(x), xlab = "Row", ylab = "Cook's distance"
  )
  graphics::abline(h = cutoff, lty = "dashed", col = band_colours[["extreme"]])
  graphics::segments(x$row, 0, y1 = x$cooks_d, col = flag_colours(x))
  flagged <- which(x$outlier)
  draw_rows(x, x$cooks_d, utils::head(flagged[order(-x$cooks_d[flagged])], top))
  invisible(x)
}

# An empty plot, in which the user's `parameters` replace the defaults.
open_plot <- function(parameters, ...) {
  defaults <- list(..., type = "n", las = 1L, bty = "l")
  do.call(graphics::plot.default, utils::modifyList(defaults, parameters))
}

flag_colours <- function(result) band_colours[ifelse(result$outlier %in% TRUE, "extreme", "normal")]

flagged_title <- function(result) {
  not_judged <- sum(is.na(result$outlier))
  paste0(
    sum(result$outlier, na.rm = TRUE), " of ", count_of(nrow(result), "row"), " flagged",
    if (not_judged > 0L) paste0("; ", not_judged, " not judged")
  )
}

# Flagged rows differ in shape as well as in colour.
draw_rows <- function(result, heights, named) {
  is_flagged <- result$outlier %in% TRUE
  graphics::points(result$row, heights,
    col = flag_colours(result), pch = ifelse(is_flagged, 17L, 20L), cex = ifelse(is_flagged, 1, 0.6)
  )
  name_points(result$row[named], heights[named], row_labels(result[named, ]))
}

# In order, leaving out each label that would cover an earlier one.
name_points <- function(x, y, labels) {
  size <- 0.75
  across <- graphics::grconvertX(x, to = "inches")
  up <- graphics::grconvertY(y, to = "inches")
  widths <- graphics::strwidth(labels, "inches", cex = size)
  height <- 1.3 * graphics::strheight("M", "inches", cex = size)
  shown <- integer()
  for (i in which(is.finite(up))) {
    covers <- abs(across[shown] - across[[i]]) < (widths[shown] + widths[[i]]) / 2 &
      abs(up[shown] - up[[i]]) < height
    if (!any(covers)) shown <- c(shown, i)
  }
  if (length(shown) > 0L) {
    graphics::text(x[shown], y[shown], labels[shown], pos = 3L, cex = size, xpd = NA)
  }
}

plot_scores <- function(scores, top, parameters) {
  limits <- range(if (all(is.na(scores$score))) 0 else scores$score, finite = TRUE)
  # One wild row would flatten all the others.
  is_wide <- limits[[1L]] > 0 && limits[[2L]] > 30 * stats::median(scores$score, na.rm = TRUE)
  open_plot(parameters,
    x = range(scores$row), y = limits * c(1, 1.08), log = if (is_wide) "y" else "",
    main = flagged_title(scores), xlab = "Row", ylab = if (is_wide) "Score (log scale)" else "Score"
  )
  draw_rows(scores, scores$score, utils::head(worst_flagged(scores), top))
}
