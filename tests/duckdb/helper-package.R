testthat::source_test_helpers("../../bindings/r/tests/testthat", env = environment())

# In place of SQLite.
local_database <- function(scope = parent.frame(), ...) {
  connection <- DBI::dbConnect(duckdb::duckdb(...), bigint = "integer64")
  withr::defer(DBI::dbDisconnect(connection, shutdown = TRUE), scope)
  connection
}
