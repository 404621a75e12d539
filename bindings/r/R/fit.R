#' Fit a model of what is usual in a table
#'
#' Takes a table as it is. It sets aside identifiers, dates and free text, reads numbers stored as
#' text, and drops no row for a missing cell. Each decision comes as a message, and [odx_columns()]
#' shows them all. With an `outcome`, the model is also a case base for [odx_cbr_classify()].
#'
#' @section Columns:
#' Factors, ordered or not, are categories. So is a labelled vector from haven that has a label for
#' every value; values that it declares missing are missing. A `difftime` is a number in the unit
#' that it had at the fit. A matrix column is spread into columns, and a list column is set aside.
#' Row names are not used: to see them in results, put them in a column and name it as `id`.
#'
#' @section Keeping a model:
#' A model can be saved with [saveRDS()] or [odx_save()] and sent to the workers of a cluster. It
#' holds no call and no environment. It does contain the training rows, so guard it as you guard
#' the table.
#'
#' @param data A data frame, tibble, data.table or matrix, or a
#'   [table in a database or on Spark][odx_databases].
#' @param formula Optional: `outcome ~ .`, `outcome ~ a + b`, or `~ . - a` for no outcome. It may
#'   come before `data`. Its terms must be columns. A dot lets odx choose among the columns.
#' @param ... Further options, such as `rule`, `priors`, `thresholds` and `floor` for the `"bayes"`
#'   classifier, `drop_outliers`, and `decimal` (`"."` or `","`) for numbers stored as text. An
#'   unknown option is an error that lists the valid ones, and so is one that the chosen method
#'   would ignore.
#' @param limits By column name, the lowest and highest possible value or date:
#'   `list(pH = c(6.3, 8), age = c(0, Inf))`. A value outside is always flagged, and the model
#'   learns nothing from it.
#' @param id The column that identifies the patient. It is copied into every result. Rows that
#'   share an id are each other's history, and never each other's neighbours. It is inferred if it
#'   is not given, and so are `time` and `names_from`; `FALSE` turns each off.
#' @param time A column of dates, times or numbers such as study day, which orders a patient's rows.
#' @param history Which of a patient's other rows a value is compared with: `"all"` (the default),
#'   `"past"` or `"none"`.
#' @param names_from,values_from,units_from For a table with one line for each result: the column or
#'   columns that name the test, the column of results, and the column of units.
#' @param features The columns to use. Naming one overrides any reason to set it aside.
#' @param by A column of subgroups, each of which is judged apart. By default, the groups of
#'   a table from `dplyr::group_by()`.
#' @param outcome The column to propose for new cases, which makes the model a case base. It may
#'   hold classes or a measurement.
#' @param effect A column that says what came of each case, shown with each precedent.
#' @param method The detector: `"auto"` (the default), `"gmm"`, `"knn"`, `"lof"`, `"db"`,
#'   `"copod"`, `"ecod"`, `"iforest"` or `"autoencoder"`.
#' @param classifier `"distance"` (the default), `"bayes"` or `"regression"`.
#' @param k The number of neighbours, never counting the row itself.
#' @param aggregate How `"knn"` turns k distances into a score: `"mean"` (the default), `"largest"`
#'   or `"median"`.
#' @param metric `"euclidean"` or `"manhattan"`.
#' @param radius For `"db"`, the distance within which a row needs more than `k` others. For a case
#'   base, the distance within which one case can solve another.
#' @param scale `"robust"` (the default), `"standard"`, `"minmax"` or `"none"`.
#' @param trees The number of trees of `"iforest"`; by default 100.
#' @param sample_size How many rows each tree of `"iforest"` is grown on, by default 256; or the
#'   most that `"autoencoder"` learns from, by default 8,000.
#' @param hidden For `"autoencoder"`, the units of each hidden layer: `c(16, 4, 16)`. By default
#'   there are three layers: 32, half the number of features (from 1 to 8), and 32.
#' @param epochs How many times `"autoencoder"` goes through its sample; by default from 100 for a
#'   small table down to 5 for a large one.
#' @param learning_rate The size of the first steps of that training; by default 0.02.
#' @param types By column name, `"numeric"` or `"categorical"`: `c(ward = "categorical")`.
#' @param weights By column name, a multiplier of the scaled differences: `c(age = 0.5)`.
#' @param missing By column name, the codes that mean missing: `list(chol = c(0, 999))`.
#' @param alpha The false-alarm rate at which to flag; by default 0.01 of rows, or 0.001 of the
#'   lines of a table with one line for each result.
#' @param contamination Instead of `alpha`, the share of the training rows to flag.
#' @param threads The number of threads; by default the cores that the process may use, within a
#'   container's CPU quota. It changes no result.
#' @return A model of class `odx_model`.
#' @seealso [odx_score()], [odx_explain()], [odx_report()], [plot.odx_model()]
#' @examples
#' fit <- odx_fit(airquality, features = c("Ozone", "Solar.R", "Wind", "Temp"))
#' fit
#' subset(odx_score(fit), outlier)
#'
#' odx_fit(Species ~ ., iris)
#' @export
odx_fit <- function(data, formula = NULL, ..., id = NULL, features = NULL, by = NULL,
                    outcome = NULL, effect = NULL, method = NULL, classifier = NULL, k = NULL,
                    aggregate = NULL, metric = NULL, radius = NULL, scale = NULL, types = NULL,
                    weights = NULL, missing = NULL, alpha = NULL, contamination = NULL,
                    threads = NULL, limits = NULL, time = NULL, history = NULL, names_from = NULL,
                    values_from = NULL, units_from = NULL, trees = NULL, sample_size = NULL,
                    hidden = NULL, epochs = NULL, learning_rate = NULL) {
  options <- list(
    ...,
    id = id, features = features, by = by, outcome = outcome, effect = effect, method = method,
    classifier = classifier, k = k, aggregate = aggregate, metric = metric, radius = radius,
    scale = scale, types = types, weights = weights, missing = missing, alpha = alpha,
    contamination = contamination, threads = threads, limits = limits, time = time,
    history = history, names_from = names_from, values_from = values_from, units_from = units_from,
    trees = trees, sample_size = sample_size, hidden = hidden, epochs = epochs,
    learning_rate = learning_rate
  )
  if (is_remote(data)) {
    fit_remote(data, formula, options)
  } else if (inherits(data, "formula") && is_remote(formula)) {
    fit_remote(formula, data, options)
  } else {
    fit_table(data, formula, options)
  }
}

fit_table <- function(data, formula, options) {
  refuse_remote_option(options, "max_rows")
  given <- formula_and_columns(data, formula)
  given$options <- column_options(given$columns, options)
  given$options <- with_groups(given$options, given$groups, given$formula)
  if (!is.null(given$formula)) {
    given <- apply_fit_formula(given$formula, given$columns, given$options)
  }
  bytes <- relay(.Call(c_fit, NULL, training_columns(given$columns, given$options), given$options))
  new_model(bytes, column_types(given$columns, describe(new_model(bytes))))
}

#' What became of each column
#' @inheritParams odx_score
#' @param ... Not used.
#' @return A data frame with one row for each column of the training table: `name`, `role`, `note`
#'   (the reason for the role), `missing`, the `low`, `typical` and `high` values, `weight`, and
#'   `typical_category`.
#' @examples
#' odx_columns(odx_fit(iris, outcome = "Species"))
#' @export
odx_columns <- function(model, ...) {
  ask(c_columns, model, NULL, list(...))
}
