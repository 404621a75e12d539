count_of <- function(count, noun) {
  digits <- format(count, big.mark = ",", decimal.mark = ".", scientific = FALSE)
  paste0(digits, " ", noun, if (count != 1) "s")
}

say <- function(label, ...) {
  indent <- strrep(" ", 12L)
  writeLines(strwrap(paste0(...), initial = formatC(label, width = -12L), prefix = indent))
}

print_description <- function(about) {
  kind <- if (is.null(about$outcome)) "model" else "case base"
  is_long <- length(about$tests) > 0L
  judged <- if (is_long) unique(about$tests) else about$features
  cat("An odx ", kind, " of ", count_of(about$rows, "row"), " and ",
    count_of(length(judged), if (is_long) "test" else "feature"),
    "\n",
    sep = ""
  )
  say("Method:", about$method, if (!is.null(about$alpha)) paste0(", alpha = ", format(about$alpha)))
  say(
    "Flagged:", count_of(about$flagged, "row"),
    if (about$not_judged > 0) paste0("; ", count_of(about$not_judged, "row"), " not judged")
  )
  left_off <- length(judged) - 20L
  say(
    if (is_long) "Tests:" else "Features:", toString(utils::head(judged, 20L)),
    if (left_off > 0L) paste0(" and ", left_off, " more")
  )
  roles <- c(id = "Id:", time = "Time:", by = "By:", outcome = "Outcome:", effect = "Effect:")
  for (role in names(roles)) {
    if (length(about[[role]]) > 0L) say(roles[[role]], toString(about[[role]]))
  }
  if (about$history != "none") say("History:", about$history)
  if (!is.null(about$classifier)) say("Classifier:", about$classifier)
  if (isTRUE(about$retained > 0)) say("Retained:", count_of(about$retained, "case"))
}

#' Print and summarise a model
#'
#' `print()` gives the method and the counts. `summary()` adds the notes of the fit, each column's
#' role, and the surest findings.
#'
#' @param x,object A model from [odx_fit()].
#' @param top How many flagged rows to show.
#' @param ... Not used.
#' @return `summary()` returns a list of `about` (the method, the counts and the notes), `columns`
#'   (from [odx_columns()]) `findings` (the first of [odx_cells()], one for each row and for
#'   each pile of one value) and `flagged` (their rows of [odx_score()]).
#' @examples
#' summary(odx_fit(airquality, features = c("Ozone", "Solar.R", "Wind", "Temp")))
#' @export
print.odx_model <- function(x, ...) {
  about <- describe(x)
  print_description(about)
  if (!is.null(about$sampled_from)) say("Sample of:", count_of(about$sampled_from, "row"))
  invisible(x)
}

#' @rdname print.odx_model
#' @export
summary.odx_model <- function(object, top = 10L, ...) {
  scores <- suppressMessages(odx_score(object))
  # A pile of one value takes one place.
  cells <- suppressMessages(odx_cells(object))
  firsts <- cells[!duplicated(cells[c("feature", "value", "category", "kind")]), ]
  firsts <- utils::head(firsts[!duplicated(firsts$row), ], top)
  parts <- list(
    about = describe(object), columns = odx_columns(object), flagged = scores[firsts$row, ],
    findings = firsts
  )
  structure(parts, class = "odx_summary")
}

# Subgroups have scores on their own scales, so the p-value ranks first.
worst_flagged <- function(scores) {
  flagged <- which(scores$outlier)
  flagged[order(scores$p_value[flagged], -scores$score[flagged])]
}

row_labels <- function(result) {
  labels <- paste("row", result$row)
  has_id <- which(!is.na(result[["id"]]))
  labels[has_id] <- as.character(result[["id"]][has_id])
  labels
}

print_list <- function(heading, items) {
  if (length(items) == 0L) {
    return()
  }
  cat("\n", heading, "\n", sep = "")
  for (item in items) writeLines(strwrap(item, initial = "- ", prefix = "  "))
}

#' @export
print.odx_summary <- function(x, ...) {
  print_description(x$about)
  print_list("Notes:", x$about$notes)
  cat("\nColumns:\n")
  shown <- x$columns[c("name", "role", "missing", "low", "typical", "high", "weight")]
  shown[4:7] <- lapply(shown[4:7], cell_text)
  shown$typical <- cell_text(x$columns$typical, x$columns$typical_category)
  shown[is.na(shown)] <- ""
  print(shown, row.names = FALSE)
  print_list("Most unusual rows:", sprintf("%s: %s", row_labels(x$findings), x$findings$reason))
  invisible(x)
}

# Each number in its own format, or the category where there is no number.
cell_text <- function(numbers, categories = NA, digits = 3L) {
  texts <- vapply(numbers, format, "", digits = digits, scientific = 6L)
  ifelse(is.na(numbers), categories, texts)
}
