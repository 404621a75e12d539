# One row's bars. `score` is its row of odx_score(), and `bars` its rows of odx_explain().
plot_explanation <- function(score, bars, top, parameters) {
  left_off <- bars[seq_len(nrow(bars)) > top, ]
  bars <- utils::head(bars, top)
  labels <- bar_labels(bars)
  heights <- rev(seq_len(nrow(bars)))

  label_room <- max(graphics::strwidth(labels, "inches", cex = 0.85))
  shrink <- min(1, 0.5 * graphics::par("fin")[[1L]] / label_room)
  line <- graphics::par("csi")
  saved <- graphics::par(mai = c(5.5 * line, shrink * label_room + line, 4.5 * line, line))
  on.exit(graphics::par(saved))

  longest <- max(1e-9, bars$deviation, bars$cutoff_extreme, na.rm = TRUE)
  open_plot(parameters[names(parameters) != "main"],
    x = c(0, 1.04 * longest), y = c(0.5, nrow(bars) + 0.5), xaxs = "i", yaxt = "n", ylab = "",
    xlab = paste0("Deviation", left_off_text(left_off)), mgp = c(2, 0.7, 0)
  )
  graphics::mtext(labels, side = 2L, at = heights, line = 0.4, las = 1L,
    cex = 0.85 * shrink * graphics::par("cex")
  )
  draw_bars(bars, heights)
  draw_heading(parameters[["main"]] %||% verdict_title(score), score$reason)
  draw_band_legend()
}

# A missing cell that the chart leaves out must not pass for an ordinary one.
left_off_text <- function(bars) {
  if (nrow(bars) > 0L) {
    missing <- sum(is.na(bars$value) & is.na(bars$category))
    gaps <- if (missing > 0L) paste0(", ", missing, " missing")
    paste0(" (", count_of(nrow(bars), "more column"), gaps, ")")
  }
}

bar_labels <- function(bars) {
  value <- cell_text(bars$value, bars$category, digits = 6L)
  expected <- cell_text(bars$expected, bars$expected_category)
  paste0(
    bars$feature, ": ", ifelse(is.na(value), "missing", value),
    ifelse(is.na(value) | is.na(expected), "", paste0(" (expected ", expected, ")"))
  )
}

draw_bars <- function(bars, heights) {
  graphics::rect(0, heights - 0.32, bars$deviation, heights + 0.32,
    col = band_colours[bars$band], border = NA
  )
  graphics::segments(bars$cutoff_warning, heights - 0.42, y1 = heights + 0.42, lty = "22")
  graphics::segments(bars$cutoff_extreme, heights - 0.42, y1 = heights + 0.42, lwd = 1.5)
}

verdict_title <- function(score) {
  label <- toString(unique(c(row_labels(score), paste("row", score$row))))
  if (is.na(score$outlier)) {
    return(paste0(label, ": not judged, too much is missing"))
  }
  verdict <- if (score$outlier) "flagged" else "not flagged"
  paste0(label, ": ", verdict, ", p = ", format(score$p_value, digits = 2L))
}

# Across the whole figure, since the labels push the plot itself to the right.
draw_heading <- function(title, reason) {
  middle <- graphics::grconvertX(0.5, from = "nfc")
  size <- graphics::par("cex")
  graphics::mtext(title, at = middle, line = 3, font = 2L, cex = 1.1 * size)
  if (is.na(reason)) {
    return()
  }
  letter <- graphics::strwidth(reason, "inches", cex = 0.8) / nchar(reason)
  lines <- utils::head(strwrap(reason, 0.9 * graphics::par("fin")[[1L]] / letter), 3L)
  graphics::mtext(lines, at = middle, line = 2.8 - 0.85 * seq_along(lines), cex = 0.8 * size)
}

draw_band_legend <- function() {
  graphics::legend(
    graphics::grconvertX(0.5, from = "nfc"), graphics::grconvertY(0, from = "nfc"),
    legend = paste0(c(names(band_colours), "warning cutoff", "extreme cutoff"), "   "),
    col = c(band_colours, "black", "black"), pch = c(15L, 15L, 15L, NA, NA), pt.cex = 1.5,
    lty = c("blank", "blank", "blank", "22", "solid"), seg.len = 1.2, x.intersp = 0.4, cex = 0.75,
    text.width = if (getRversion() >= "4.2.0") NA,
    horiz = TRUE, xjust = 0.5, yjust = 0, bty = "n", xpd = NA
  )
}
