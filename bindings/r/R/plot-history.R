# Empty where bars are to be drawn.
chosen_histories <- function(model, newdata, scores, history, is_by_id) {
  about <- describe(model)
  has_history <- isTRUE(about$history != "none")
  if (is.null(history)) {
    is_wanted <- has_history && (is_by_id || length(about$tests) > 0L)
    series <- if (is_wanted) history_series(model, about, newdata, scores, TRUE)
    return(Filter(function(one) nrow(one) > 1L, series))
  }
  if (isFALSE(history)) {
    return(list())
  }
  if (!isTRUE(history) && !is.character(history)) {
    abort("argument", "`history` must be TRUE, FALSE or the names of columns")
  }
  if (!has_history) abort("argument", "this model has no history: fit with an `id` that repeats")
  series <- history_series(model, about, newdata, scores, history)
  if (length(series) == 0L) {
    abort("data", "these rows have no finding in a number: give `history` the name of a column")
  }
  series
}

# The charts to draw, one a patient and column, each with the cells of that series. `history` is
# TRUE for the columns in which the chosen rows have findings, or the names of columns.
history_series <- function(model, about, newdata, scores, history) {
  cells_of <- function(data, ...) suppressMessages(odx_cells(model, data, all = TRUE, ...))
  patients <- unique(scores$id[!is.na(scores$id)])
  if (length(patients) == 0L) {
    return(list())
  }
  cells <- cells_of(newdata, id = patients)
  cells$suspect <- !is.na(cells$kind) & cells$kind != "duplicate" & cells$row %in% scores$row
  if (is.character(history) && !all(history %in% cells$feature)) {
    abort("argument", "`history` names ", quoted(setdiff(history, cells$feature)[[1L]]),
      ", of which these patients have no value"
    )
  }
  is_wanted <- if (is.character(history)) cells$feature %in% history else cells$suspect
  charts <- cells[is_wanted & !is.na(cells$value), intersect(series_keys, names(cells))]
  charts <- unique(charts)
  lapply(seq_len(nrow(charts)), function(i) {
    own <- in_series(cells, charts[i, ])
    if (!is.null(newdata)) own <- rbind(earlier_cells(cells_of, own, charts[i, ]), own)
    if (is.null(about$time)) own[order(!is.na(own$row), own$row), ] else own[order(own$time), ]
  })
}

series_keys <- c("id", "feature", "unit")

in_series <- function(cells, chart) {
  is_in <- !is.na(cells$value)
  for (key in names(chart)) {
    is_in <- is_in & as.character(cells[[key]]) %in% as.character(chart[[key]])
  }
  cells[is_in, ]
}

# The model's own cells of a series, but for those that the new rows repeat or correct.
earlier_cells <- function(cells_of, own, chart) {
  stored <- tryCatch(cells_of(NULL, id = chart$id), odx_error_option = function(unknown) NULL)
  if (is.null(stored)) {
    return(NULL)
  }
  stored <- in_series(stored, chart)
  moment <- if (is.null(own[["time"]])) "value" else "time"
  stored <- stored[!stored[[moment]] %in% own[[moment]], ]
  stored$row <- rep(NA_integer_, nrow(stored))
  stored$suspect <- logical(nrow(stored))
  stored
}

plot_history <- function(series, time_name, parameters) {
  if (!is.null(time_name)) series <- series[!is.na(series$time), ]
  if (nrow(series) == 0L) {
    return()
  }
  time <- series[["time"]] %||% seq_len(nrow(series))
  limits <- range(series$value, series$low, series$high, finite = TRUE)
  # On a linear axis a slipped decimal would flatten the rest.
  is_wide <- limits[[1L]] > 0 && limits[[2L]] > 8 * limits[[1L]]
  name <- c(as.character(series$feature[[1L]]), stats::na.omit(series[["unit"]][1L]))
  saved <- graphics::par(mar = pmax(graphics::par("mar"), c(0, 0, 4.5, 0)))
  on.exit(graphics::par(saved))
  open_plot(parameters[names(parameters) != "main"],
    x = range(time), y = limits, log = if (is_wide) "y" else "", xlab = time_name %||% "Order",
    ylab = paste(c(name, "(log scale)"[is_wide]), collapse = " ")
  )
  banded <- which(is.finite(series$low) & is.finite(series$high))
  graphics::polygon(
    time[c(banded, rev(banded))], c(series$low[banded], rev(series$high[banded])),
    col = "#dbe7f3", border = NA
  )
  suspect <- series$suspect
  graphics::segments(time[suspect], series$low[suspect], y1 = series$high[suspect], col = "grey40")
  graphics::lines(time[!suspect], series$value[!suspect],
    type = "o", pch = 20L, col = band_colours[["normal"]]
  )
  graphics::points(time[suspect], series$value[suspect],
    pch = 18L, cex = 1.8, col = band_colours[["extreme"]]
  )
  title <- paste0(series$id[[1L]], ": ", series$feature[[1L]], ", with its 95% expected band")
  draw_heading(parameters[["main"]] %||% title, series$reason[suspect][1L])
}
