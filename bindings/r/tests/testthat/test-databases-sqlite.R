execute <- function(table, sql) DBI::dbExecute(dbplyr::remote_con(table), sql)

test_that("text among SQLite's numbers is read as text, and not as 0", {
  local_small_parts(300)
  table <- local_table(labs())
  execute(table, "UPDATE records SET potassium = 'haemolysed' WHERE rowid = 7")
  execute(table, "UPDATE records SET potassium = '<3.5' WHERE rowid = 120")
  typed <- transform(labs(), sex = as.character(sex))
  typed$potassium[c(7L, 120L)] <- c("haemolysed", "<3.5")
  model <- expect_no_warning(fit_quietly(table))
  expect_identical(odx_score(model), odx_score(fit_quietly(typed)))
  expect_identical(quietly(odx_score(model, table)), quietly(odx_score(model, typed)))
})

test_that("a column may change its type from one piece to the next", {
  skip_if_not_installed("bit64")
  local_small_parts(400)
  wide <- transform(visits(40L, seed = 2L), patient = rep(1:40, each = 8L))
  wide <- wide[order(wide$date), ]
  wide$hgb[1:150] <- NA
  wide$date <- replace(format(wide$date), 1:70, NA)
  declared <- c(patient = "INT", date = "DATE", hgb = "", weight = "")
  table <- local_table(wide, field.types = declared)
  execute(table, "UPDATE records SET weight = CAST(weight AS INTEGER) WHERE rowid < 100")
  execute(table, "UPDATE records SET patient = 1 << 60 | patient WHERE rowid > 310")
  model <- fit_visits(visits())
  scores <- expect_as_collected(odx_score, model, table)
  expect_s3_class(scores$id, "integer64")
  expect_identical(format(scores$time), wide$date)
  expect_identical(fit_visits(table)$bytes, fit_visits(dplyr::collect(table))$bytes)
})

test_that("a time that RSQLite stored as seconds is read as the fit's was", {
  with_hours <- function(table) transform(table, date = as.POSIXct(paste(date, "06:30"), "UTC"))
  model <- fit_visits(with_hours(visits(60L)))
  batch <- with_hours(visits(10L, seed = 2L))
  expect_identical(odx_score(model, local_table(batch)), odx_score(model, batch))
})

test_that("ids that the driver rounds are refused", {
  table <- local_table(transform(visits(30L), patient = 2^60 + rep(1:30, each = 8L)))
  expect_error(odx_score(fit_visits(visits()), table), "too many digits", class = "odx_error_data")
  table <- local_table(transform(visits(30L), key_id = 2^60 + 1:240))
  expect_error(odx_score(fit_visits(visits()), table, keep = "key_id"), "\"key_id\" have too many")
})

test_that("a read-only connection can be read, and says why it cannot be written", {
  skip_if_not_installed("dbplyr")
  local_small_parts(300)
  file <- withr::local_tempfile()
  withr::with_db_connection(
    list(writer = DBI::dbConnect(RSQLite::SQLite(), file)),
    DBI::dbWriteTable(writer, "labs", labs())
  )
  reader <- DBI::dbConnect(RSQLite::SQLite(), file, flags = RSQLite::SQLITE_RO)
  table <- dplyr::tbl(withr::local_db_connection(reader), "labs")
  model <- fit_quietly(table)
  expect_as_collected(odx_score, model, table)
  expect_error(odx_score(model, table, into = "scores"), "give a function", class = "odx_error_io")
})

test_that("the other functions say what to do with a query", {
  table <- local_table(patients())
  cases <- fit_quietly(diagnosis ~ ., patients())
  verbs <- list(
    odx_report, odx_evaluate, odx_cbr_retain, odx_cbr_competence, odx_plot_calibration, plot,
    predict, augment, function(model, table) augment(model, newdata = table),
    function(model, table) odx_influence(hgb ~ hct, table)
  )
  for (verb in verbs) expect_error(verb(cases, table), "collect", class = "odx_error_argument")
  expect_error(odx_score(cases, table, rows = 1), "filter\\(\\)", class = "odx_error_option")
  expect_error(odx_score(cases, table, colour = 1), "colour", class = "odx_error_option")
  expect_error(odx_score(cases, dplyr::select(table, !"hgb")), "hgb", class = "odx_error_data")
  expect_error(odx_fit(table, max_rows = 0), "max_rows", class = "odx_error_option")
})

test_that("`keep` carries columns of the new rows into a result", {
  model <- fit_quietly(labs())
  expect_identical(odx_cells(model, labs(), keep = "patient")$patient[[1L]], "P1-0042")
  expect_error(odx_score(model, labs(), keep = "ward"), "does not have")
  expect_error(odx_score(model, cbind(labs(), Note = "x"), keep = "Note"), "of its own")
  expect_error(odx_score(model, keep = "patient"), "give the table")
})
