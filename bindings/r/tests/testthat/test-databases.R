# What must hold in any database. tests/duckdb runs this file too.

test_that("parts of whole patients give the collected table's results", {
  local_small_parts(500)
  table <- local_table(messy_visits())
  model <- fit_visits(visits(), limits = list(hgb = c(1, 30)))
  scores <- expect_as_collected(odx_score, model, table, keep = "line")
  expect_true(all(scores$outlier[scores$line %in% c(4L, 84L, 124L)]))
  found <- expect_as_collected(odx_cells, model, table)
  expect_identical(sum(found$kind == "duplicate"), 3L)
  expect_identical(found$kind[[1L]], "limit")
  expect_as_collected(odx_cells, model, table, all = TRUE)
  expect_as_collected(odx_explain, model, table)
  expect_as_collected(odx_neighbours, model, table, k = 2)
})

test_that("a changed batch is noted once, and on the rows of every part", {
  local_small_parts()
  lines <- shuffled(as_lines(transform(visits(40L, seed = 2L), creatinine = 88 * creatinine)))
  table <- local_table(lines)
  model <- fit_lines(as_lines(visits(60L)))
  scores <- expect_as_collected(odx_score, model, table)
  expect_match(scores$note[scores$outlier], "differs from the training rows")
  expect_as_collected(odx_cells, model, table)
  expect_identical(expect_as_collected(odx_check, model, table)$name, "creatinine")

  withr::local_options(odx.check_cells = 2000)
  expect_message(problems <- odx_check(model, table), "about 500 rows of .* 1,600 rows")
  expect_identical(problems$name, "creatinine")
})

test_that("a case base answers for a filtered, joined and sorted query", {
  local_small_parts(300)
  today <- transform(patients(seed = 2L), sex = as.character(sex), diagnosis = NULL)
  table <- local_table(today)
  query <- dplyr::inner_join(
    dplyr::select(table, "patient", "age", "sex"), dplyr::select(table, !c("age", "sex")),
    by = "patient"
  )
  query <- dplyr::arrange(dplyr::filter(query, !!quote(age > 30)), !!quote(desc(patient)))
  cases <- fit_quietly(diagnosis ~ ., patients(), id = "patient")
  classes <- expect_as_collected(odx_cbr_classify, cases, query, votes = TRUE)
  expect_identical(classes$id, rev(today$patient[today$age > 30]))
  expect_as_collected(odx_cbr_explain, cases, query)
  expect_as_collected(odx_cbr_classify, cases, dplyr::filter(table, !!quote(age > 200)))
})

test_that("a patient larger than a part, and odd names, are no trouble", {
  local_small_parts(100)
  names <- c("the id", "order", 'a"b', "c`d?", "rowid", "\u00e4.", "x")
  odd <- function(table) stats::setNames(table, names)
  model <- fit_quietly(odd(visits()), id = "the id", time = "order")
  rows <- shuffled(odd(visits(3L, each = 40L, seed = 2L)))
  table <- local_table(rows)
  expect_as_collected(odx_score, model, table)
  # The core finds this column too.
  renamed <- local_table(stats::setNames(rows, c("the id ", names[-1L])))
  expect_identical(quietly(odx_score(model, renamed)), quietly(odx_score(model, table)))
  expect_as_collected(odx_score, model, local_table(rows[-1L]))
})

test_that("an error names the row of the whole table, and leaves no file", {
  local_small_parts(300)
  table <- local_table(transform(labs(), hgb = replace(hgb, 150L, 1e200)))
  expect_error(odx_score(fit_quietly(labs()), table), "row 150", class = "odx_error")
  expect_length(list.files(tempdir(), "^odx-parts"), 0L)
})

test_that("a fit on a query is the fit on its rows", {
  local_small_parts(300)
  table <- local_table(transform(patients(), sex = as.character(sex)))
  rows <- dplyr::collect(table)
  same_fit <- function(fit) {
    expect_identical(quietly(fit(table))$bytes, quietly(fit(rows))$bytes)
  }
  same_fit(function(x) odx_fit(diagnosis ~ . - age, x, id = "patient"))
  same_fit(function(x) odx_fit(x, ~ hgb + hct, by = "sex"))
  same_fit(function(x) odx_fit(dplyr::group_by(x, !!quote(sex)), method = "knn"))
  expect_error(
    odx_fit(dplyr::filter(table, !!quote(age > 200))),
    class = "odx_error_data"
  )
})

test_that("a fit on a large table takes the same whole patients in any order", {
  local_small_parts()
  lines <- as_lines(visits(120L, each = 4L))
  fit <- function(frame) odx_fit(local_table(frame), max_rows = 1200, threads = 2L)
  notes <- notes_of(model <- fit(lines))
  expect_match(notes[[1L]], "sample of .* 2,400 rows, whole patients by \"patient\"")
  expect_message(ids <- odx_score(model)$id, "For all 2400 rows, give the whole table")
  path <- withr::local_tempfile()
  odx_save(model, path)
  expect_message(odx_cells(odx_load(path)), "For all 2400 rows")
  expect_true(all(table(ids) == 20L))
  expect_equal(length(ids), 1200, tolerance = 0.25)
  expect_setequal(quietly(odx_score(fit(shuffled(lines))))$id, ids)
  expect_output(print(model), "Sample of: +2,400 rows")
})

test_that("a patient is found whose id seldom repeats in a sample of rows", {
  wide <- stats::setNames(visits(3000L, each = 2L)[1:4], c("study_id", "date", "weight", "hgb"))
  table <- local_table(wide[order(wide$date), ])
  ids <- quietly(odx_score(odx_fit(table, max_rows = 200)))$id
  expect_true(length(ids) > 100L && all(table(ids) == 2L))
  expect_message(odx_fit(table, ~ weight + hgb, id = FALSE, max_rows = 200), "rows\\. To")
})

test_that("results go into a new table, or to a function, a part at a time", {
  local_small_parts(500)
  table <- local_table(messy_visits())
  model <- fit_visits(visits())
  expected <- quietly(odx_score(model, table, keep = "line"))
  stored <- quietly(odx_score(model, table, keep = "line", into = "the scores"))
  joined <- dplyr::inner_join(stored, table, by = c("line", time = "date"))
  joined <- dplyr::collect(dplyr::arrange(joined, !!quote(row)))
  expect_identical(joined$score, expected$score)
  expect_identical(joined$reason, expected$reason)
  expect_identical(joined$id, joined$patient)
  expect_error(odx_score(model, table, into = "records"), "there already")

  sizes <- integer()
  quietly(odx_score(model, table, into = function(part) sizes <<- c(sizes, nrow(part))))
  expect_identical(sum(sizes), nrow(expected))
  expect_lt(max(sizes), nrow(expected) / 3)
})

test_that("an interrupt leaves no table, no file and no open query", {
  local_small_parts(300)
  table <- local_table(labs())
  connection <- dbplyr::remote_con(table)
  model <- fit_quietly(labs())
  withr::local_options(odx.progress_after = 0)
  for (stage in c("reading", "answering")) {
    interrupt <- function(bar) {
      invokeRestart(if (grepl(stage, conditionMessage(bar))) "stop" else "muffleMessage")
    }
    stopped <- withRestarts(
      withCallingHandlers(odx_score(model, table, into = "scores"), message = interrupt),
      stop = function() "stopped"
    )
    expect_identical(stopped, "stopped")
    expect_identical(expect_silent(DBI::dbListTables(connection)), "records")
    expect_length(list.files(tempdir(), "^odx-parts"), 0L)
  }
})
