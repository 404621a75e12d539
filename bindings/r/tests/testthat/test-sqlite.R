test_that("a model fitted in R answers in SQL with the same bits", {
  connection <- local_database()
  table <- labs()
  DBI::dbWriteTable(connection, "labs", table)
  DBI::dbWriteTable(connection, "july", labs(seed = 2L))
  fit <- fit_quietly(table, id = "patient")
  odx_save(fit, connection, "usual", source = "labs")
  scores <- DBI::dbGetQuery(connection, "SELECT id, p_value FROM odx_scores('usual', 'july')")
  expect_identical(scores, odx_score(fit, labs(seed = 2L))[names(scores)])
  explained <- DBI::dbGetQuery(connection, "SELECT odx_explain(model, rowid) FROM labs, odx_models")
  expect_match(explained[[1L]][[42L]], "potassium is 47")
  expect_identical(odx_load(connection, "usual")$bytes, fit$bytes)
})

test_that("a model fitted in SQL answers in R with the same bits", {
  connection <- local_database()
  odx_sqlite(connection)
  DBI::dbWriteTable(connection, "past", patients())
  options <- '{"id": "patient", "outcome": "diagnosis"}'
  DBI::dbGetQuery(connection, "SELECT odx_fit('cases', 'past', ?)", params = list(options))
  loaded <- odx_load(connection, "cases")
  fitted <- fit_quietly(diagnosis ~ ., patients(), id = "patient")
  today <- labs(seed = 2L)
  expect_identical(odx_score(loaded, today), odx_score(fitted, today))
  expect_identical(predict(loaded, today), as.character(predict(fitted, today)))
})

test_that("a save is undone with the transaction around it", {
  connection <- local_database()
  first <- fit_quietly(labs())
  odx_save(first, connection, "usual")
  DBI::dbBegin(connection)
  odx_save(fit_quietly(labs(seed = 2L)), connection, "usual")
  DBI::dbRollback(connection)
  expect_identical(odx_load(connection, "usual")$bytes, first$bytes)
})

test_that("retained cases are overwritten only on request", {
  connection <- local_database()
  cases <- fit_quietly(diagnosis ~ ., patients(), id = "patient")
  odx_save(quietly(odx_cbr_retain(cases, patients(5L, seed = 2L))), connection, "cases")
  expect_error(odx_save(cases, connection, "cases"), "replace", class = "odx_error")
  odx_save(cases, connection, "cases", replace = TRUE)
  expect_identical(glance(odx_load(connection, "cases"))$retained, 0L)
})

test_that("an absent model or name is an error that says so", {
  connection <- local_database()
  expect_error(odx_load(connection, "usual"), "usual", class = "odx_error_model")
  expect_error(odx_load(connection), "name", class = "odx_error_argument")
})

test_that("the package and the extension work together in either load order", {
  skip_if_not_installed("RSQLite")
  for (package_first in c(TRUE, FALSE)) {
    input <- list(table = labs(), extension = odx_sqlite(), package_first = package_first)
    scores <- in_new_session(input = input, {
      if (input$package_first) loadNamespace("odx")
      connection <- DBI::dbConnect(RSQLite::SQLite(), ":memory:")
      DBI::dbGetQuery(connection, "SELECT load_extension(?)", params = list(input$extension))
      DBI::dbWriteTable(connection, "labs", input$table)
      DBI::dbGetQuery(connection, "SELECT odx_fit('usual', 'labs')")
      in_r <- odx::odx_score(odx::odx_fit(input$table))$score
      list(in_r, DBI::dbGetQuery(connection, "SELECT score FROM odx_scores('usual')")$score)
    })
    expect_identical(scores, rep(list(predict(fit_quietly(labs()))), 2L))
  }
})

test_that("each library exports its entry point alone", {
  skip_if_not(Sys.info()[["sysname"]] == "Linux" && nzchar(Sys.which("nm")))
  exports <- function(path) {
    sub(".* ", "", system2("nm", c("-D", "--defined-only", shQuote(path)), stdout = TRUE))
  }
  expect_identical(exports(getLoadedDLLs()[["odx"]][["path"]]), "R_init_odx")
  expect_identical(exports(odx_sqlite()), "sqlite3_odx_init")
})
