#' Save and load a model
#'
#' Stores a model in a file that the C library also reads, or in a SQLite database, where it answers
#' the SQL functions of [odx_sqlite()]. Either the whole model is stored or nothing changes.
#' A stored model contains the training rows, so guard it as you guard the table. A new file is for
#' its owner alone, and one that is replaced keeps its owner, group, permissions and ACL.
#'
#' The stored form knows no R types: after `odx_load()`, an outcome that was a factor comes back as
#' text. [saveRDS()] keeps the types too.
#'
#' @inheritParams odx_score
#' @param to,from A file name, or a DBI connection to SQLite.
#' @param name The model's name in the database.
#' @param ... For a database: `source`, the table that holds the training rows, which lets SQL's
#'   `odx_explain(model, rowid)` find them; `replace = TRUE`, to overwrite a model that holds
#'   retained cases.
#' @return `odx_load()` returns the model, and `odx_save()` returns it invisibly.
#' @examples
#' path <- tempfile(fileext = ".odx")
#' odx_save(odx_fit(iris), path)
#' odx_load(path)
#' @export
odx_save <- function(model, to, name = NULL, ...) {
  describe(model)
  options <- as_options(list(...))
  if (is_database(to, name)) {
    json <- relay(.Call(c_json, options))
    query(to, "SELECT odx_import(?, ?, ?)", list(as_utf8(name), list(model$bytes), json), "io")
  } else if (length(options) > 0L) {
    abort("option", quoted(names(options)), " applies to a database, not to a file")
  } else {
    relay(.Call(c_save_file, model, system_path(to)))
  }
  invisible(model)
}

#' @rdname odx_save
#' @export
odx_load <- function(from, name = NULL) {
  model <- new_model(if (is_database(from, name)) {
    query(from, "SELECT odx_export(?)", list(as_utf8(name)), "model")[[1L]][[1L]]
  } else {
    path <- system_path(from)
    relay(.Call(c_load_file, path, max(0, file.size(path), na.rm = TRUE)))
  })
  describe(model)
  model
}

is_database <- function(place, name) {
  if (inherits(place, "DBIConnection")) {
    if (!is_string(name)) abort("argument", "give the model's `name` in the database")
    return(TRUE)
  }
  if (!is_string(place)) abort("argument", "give one file name, or a DBI connection and a name")
  if (!is.null(name)) {
    abort("argument", "`name` is for a database: open it with DBI::dbConnect() and pass that")
  }
  FALSE
}

# The core and SQLite take a file's name in UTF-8 on Windows, and elsewhere as the locale spells it.
system_path <- function(path) {
  if (.Platform$OS.type == "windows") as_utf8(path.expand(path)) else path.expand(as_native(path))
}

# `kind` is the class of a failure, since RSQLite passes on only its text.
query <- function(connection, sql, parameters, kind) {
  odx_sqlite(connection)
  tryCatch(
    DBI::dbGetQuery(connection, sql, params = parameters),
    error = function(error) abort(kind, as_utf8(conditionMessage(error)))
  )
}

#' Use odx in SQLite
#'
#' The package comes with the odx extension for SQLite. This loads it on a connection, which then
#' has `odx_fit()`, `odx_scores()`, `odx_explain()` and the other SQL functions.
#'
#' @param connection A connection from `DBI::dbConnect(RSQLite::SQLite(), ...)`, or `NULL` for the
#'   path alone, as the `sqlite3` shell's `.load` needs it.
#' @return The path of the extension; invisibly, if it was loaded.
#' @seealso [odx_save()] puts a model from R in the database.
#' @examplesIf requireNamespace("RSQLite", quietly = TRUE)
#' connection <- DBI::dbConnect(RSQLite::SQLite(), ":memory:")
#' odx_sqlite(connection)
#' DBI::dbWriteTable(connection, "flowers", iris)
#' odx_save(odx_fit(iris), connection, "usual")
#' DBI::dbGetQuery(connection, "SELECT row, score FROM odx_scores('usual', 'flowers') LIMIT 3")
#' DBI::dbDisconnect(connection)
#' @export
odx_sqlite <- function(connection = NULL) {
  package <- getLoadedDLLs()[["odx"]][["path"]]
  path <- file.path(dirname(package), "sqlite", basename(package))
  if (is.null(connection)) {
    return(path)
  }
  if (!inherits(connection, "SQLiteConnection")) {
    abort("argument", "odx needs a connection to SQLite, not ", class(connection)[[1L]])
  }
  # Marked so that RSQLite passes the bytes of the file's name on as they are.
  bytes <- `Encoding<-`(system_path(path), "UTF-8")
  tryCatch(
    DBI::dbGetQuery(connection, "SELECT load_extension(?)", params = list(bytes)),
    error = function(error) {
      abort(
        "io", "the extension was not loaded (", conditionMessage(error), "): the connection must ",
        "be open, and made with loadable.extensions = TRUE"
      )
    }
  )
  invisible(path)
}
