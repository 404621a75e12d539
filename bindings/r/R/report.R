#' Write a report to hand on
#'
#' One offline, printable HTML file with a worklist of the findings of [odx_cells()], which can be
#' searched, filtered and downloaded. Each line opens its patient's chart. The page holds no other
#' patient's row or id unless `precedents = TRUE`.
#'
#' @inheritParams odx_score
#' @param model A model from [odx_fit()], or a result of [odx_influence()].
#' @param ... Further options:
#'   * `context`: columns to show beside each finding, such as the site.
#'   * `reviewed`: the keys of findings to leave out.
#'   * `top`: the most rows to show.
#'   * `labels`: by column name, the name to show for it.
#'   * `title`, `table_name`, `model_name`, `date`: the text at the top of the page.
#'   * `columns`, `cutoffs`: as in [odx_explain()].
#'   * `precedents = TRUE`: also show the most similar rows, which are other patients' data.
#' @param file Where to write the page. By default it goes to a temporary file, which an
#'   interactive session opens in the viewer.
#' @param rows,id The rows to show, by position or by id. By default the flagged ones.
#' @return The path of the file, invisibly.
#' @examples
#' fit <- odx_fit(airquality, features = c("Ozone", "Solar.R", "Wind", "Temp"))
#' odx_report(fit, file = tempfile(fileext = ".html"), labels = c(Solar.R = "Sunlight"))
#' @export
odx_report <- function(model, newdata = NULL, ..., file = NULL, rows = NULL, id = NULL) {
  model_given <- substitute(model)
  table_given <- substitute(newdata)
  if (is_string(newdata)) abort("argument", "to name the report's file, write `file = `")
  if (!is.null(file) && !is_string(file)) abort("argument", "`file` must be one file name")
  other_formats <- "[.](pdf|docx?|xlsx?|pptx?|csv|png|jpe?g|svg)$"
  if (!is.null(file) && grepl(other_formats, file, ignore.case = TRUE, useBytes = TRUE)) {
    abort(
      "argument", "the report is a web page, so end `file` in .html. For a PDF, open the page in ",
      "a browser and print it"
    )
  }
  options <- chosen(list(...), rows, id)
  options$table_name <- options[["table_name"]] %||% variable_name(table_given)
  page <- if (inherits(model, "odx_influence")) {
    influence_page(model, newdata, options)
  } else {
    options$model_name <- options[["model_name"]] %||% variable_name(model_given)
    about <- describe(model)
    if (is.null(newdata) && !is.null(about$sampled_from)) {
      sample <- paste("a sample from", count_of(about$sampled_from, "row"))
      options$table_name <- paste(c(options[["table_name"]], sample), collapse = ", ")
    }
    ask(c_report, model, newdata, options)
  }
  path <- as_native(file %||% tempfile("odx-report-", fileext = ".html"))
  write_page(page, path)
  if (is.null(file)) view_page(path)
  invisible(path)
}

# Any longer expression might spell out data, or a patient that it leaves out.
variable_name <- function(given) {
  if (is.name(given) && !startsWith(as.character(given), ".")) as.character(given)
}

influence_page <- function(influence, newdata, options) {
  if (!is.null(newdata)) abort("argument", "a report on influence takes no `newdata`")
  if (is.logical(options[["rows"]])) {
    options[["rows"]] <- influence$row[row_positions(options[["rows"]], nrow(influence))]
  }
  options <- utils::modifyList(as.list(attr(influence, "regression")), options)
  columns <- training_columns(table_columns(influence, "model"), list())
  relay(.Call(c_influence_report, NULL, columns, as_options(options)))
}

# R reports a folder that is absent, or a disk that is full, by a warning.
write_page <- function(page, path) {
  tryCatch(writeBin(charToRaw(page), path), warning = function(problem) {
    abort("io", "the report was not written: ", conditionMessage(problem))
  })
}

view_page <- function(path) {
  viewer <- getOption("viewer", if (interactive()) utils::browseURL)
  if (is.null(viewer)) {
    note("The report is in ", path, ". Give `file` to keep it.")
  } else {
    viewer(path)
  }
}
