#' Tables in a database or on Spark
#'
#' [odx_fit()], [odx_check()], [odx_score()], [odx_cells()], [odx_explain()], [odx_neighbours()],
#' [odx_cbr_classify()] and [odx_cbr_explain()] take a dbplyr or sparklyr table where they take a
#' data frame, and give the results that the collected table would. They work through it in parts of
#' whole patients, so it can be far larger than memory. For any other function, and in place of
#' `rows` and `id`, `filter()` the table to the patients that you want.
#'
#' @section Options:
#' * `keep`: columns of `newdata` to copy into the result. Such a table has no order of its own, and
#'   `row` is only the place at which a row arrived, so keep the table's key and join by that. It
#'   works for a data frame too.
#' * `into`: for a table in a database, the name of a new table to write the results to, which is
#'   then returned; or a function, which is called with the results of each part. Without it, the
#'   result is a data frame.
#' * `max_rows`: a fit on a longer table takes a sample of whole patients, of about this many rows,
#'   and says so. The sample is the same each time. The default is the rows of ten million cells.
#'
#' @section In a database:
#' While a call runs, the parts of a table of over two million cells are in files under [tempdir()],
#' which only you can read and which the call removes. The batch check takes a sample of that size.
#' `options(odx.part_cells = , odx.check_cells = )` set the two sizes.
#'
#' @section On Spark:
#' The work runs on the executors, which need the packages odx and arrow. A function that answers
#' row by row returns a Spark table, which Spark has cached.
#'
#' @examplesIf requireNamespace("dbplyr", quietly = TRUE) && requireNamespace("RSQLite")
#' connection <- DBI::dbConnect(RSQLite::SQLite(), ":memory:")
#' DBI::dbWriteTable(connection, "flowers", cbind(flower_id = 1:150, iris))
#' flowers <- dplyr::tbl(connection, "flowers")
#' fit <- odx_fit(flowers)
#' odx_cells(fit, flowers, keep = "flower_id")
#' odx_score(fit, flowers, keep = "flower_id", into = "scores")
#' DBI::dbDisconnect(connection)
#' @name odx_databases
NULL
