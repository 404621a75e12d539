local_database <- function(scope = parent.frame()) {
  testthat::skip_if_not_installed("RSQLite")
  withr::local_db_connection(DBI::dbConnect(RSQLite::SQLite(), ":memory:"), .local_envir = scope)
}

# So small that a table of a few thousand rows has many parts.
local_small_parts <- function(cells = 2000, scope = parent.frame()) {
  withr::local_options(odx.part_cells = cells, .local_envir = scope)
}

notes_of <- function(code) testthat::capture_messages(code)

expect_as_collected <- function(verb, model, table, ...) {
  collected <- as.data.frame(dplyr::collect(table))
  expected_notes <- notes_of(expected <- verb(model, collected, ...))
  notes <- notes_of(result <- verb(model, table, ...))
  testthat::expect_identical(result, expected)
  testthat::expect_setequal(notes, expected_notes)
  invisible(result)
}

local_table <- function(frame, ..., scope = parent.frame()) {
  testthat::skip_if_not_installed("dbplyr")
  connection <- local_database(scope)
  DBI::dbWriteTable(connection, "records", frame, ...)
  dplyr::tbl(connection, "records")
}
