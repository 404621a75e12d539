source("../../bindings/r/tests/testthat/test-databases.R", local = TRUE)

test_that("DuckDB's own types give the collected table's results", {
  local_small_parts(500)
  connection <- local_database()
  DBI::dbWriteTable(connection, "plain", shuffled(cbind(visits(60L), sex = factor(c("f", "m")))))
  table <- dplyr::tbl(connection, dplyr::sql("
    SELECT (1::BIGINT << 60) + patient[4:]::INT AS patient, date + INTERVAL 90 MINUTE AS date, sex,
      weight::DECIMAL(5, 1) AS weight, hgb::FLOAT AS hgb, if(potassium > 4, hct, NULL) AS hct,
      {'potassium': potassium} AS serum, [creatinine] AS history, hgb > 14 AS is_high
    FROM plain"))
  expect_match(notes_of(model <- odx_fit(table, id = "patient"))[[1L]], "history.*list column")
  expect_identical(model$bytes, quietly(odx_fit(dplyr::collect(table), id = "patient"))$bytes)
  scores <- expect_as_collected(odx_score, model, table, keep = "sex")
  expect_length(unique(scores$id), 60L)
  expect_identical(unique(format(scores$time, "%H:%M", tz = "UTC")), "01:30")
  stored <- dplyr::collect(quietly(odx_score(model, table, into = "scores")))
  expect_identical(stored$id[order(stored$row)], scores$id)
})

test_that("a read-only connection, and one in a transaction, can be read", {
  local_small_parts(300)
  file <- withr::local_tempfile()
  model <- fit_quietly(labs())
  local({
    connection <- local_database(dbdir = file)
    DBI::dbBegin(connection)
    DBI::dbWriteTable(connection, "labs", labs())
    expect_as_collected(odx_score, model, dplyr::tbl(connection, "labs"))
    DBI::dbCommit(connection)
  })
  table <- dplyr::tbl(local_database(dbdir = file, read_only = TRUE), "labs")
  expect_as_collected(odx_score, model, table)
  expect_error(odx_score(model, table, into = "scores"), class = "odx_error_io")
})

test_that("ids that the driver rounds are refused", {
  connection <- withr::local_db_connection(DBI::dbConnect(duckdb::duckdb()))
  DBI::dbWriteTable(connection, "plain", visits(30L))
  table <- dplyr::tbl(connection, dplyr::sql(
    "SELECT * REPLACE ((1::BIGINT << 60) + patient[4:]::INT AS patient) FROM plain"
  ))
  expect_error(fit_visits(table), "integer64", class = "odx_error_data")
})
