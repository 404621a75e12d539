# What must hold for a table in any database. `as_table(frame)` puts a data frame there.

# So small that a table of a few thousand rows has many parts.
local_small_parts <- function(cells = 2000, scope = parent.frame()) {
  withr::local_options(odx.part_cells = cells, .local_envir = scope)
}

notes_of <- function(code) testthat::capture_messages(code)

shuffled <- function(table, seed = 1L) {
  withr::local_seed(seed)
  `rownames<-`(table[sample(nrow(table)), ], NULL)
}

# New patients in no order, with all that could go wrong if a patient were parted.
messy_visits <- function() {
  table <- visits(60L, seed = 2L)
  table$patient <- as.character(rep(1:60, each = 8L))
  table$weight[seq(4L, 480L, by = 40L)] <- 1.25 * table$weight[seq(4L, 480L, by = 40L)]
  table$potassium[seq(7L, 480L, by = 60L)] <- 99
  table$hgb[[100L]] <- 141
  table <- rbind(table, table[c(10L, 200L, 333L), ])
  spelling <- rep_len(c("%s", " %s", "%s.0", "%s\u00a0", "\t%s.00 "), nrow(table))
  table$patient <- sprintf(spelling, table$patient)
  table$patient[41:64] <- c(NA, "", "NA")
  table$patient[65:72] <- "007"
  table$line <- seq_len(nrow(table))
  shuffled(table)
}

expect_as_collected <- function(verb, model, table, ...) {
  collected <- as.data.frame(dplyr::collect(table))
  expected_notes <- notes_of(expected <- verb(model, collected, ...))
  notes <- notes_of(result <- verb(model, table, ...))
  testthat::expect_identical(result, expected)
  testthat::expect_setequal(notes, expected_notes)
  invisible(result)
}

test_any_database <- function(local_connection) {
  local_table <- function(frame, scope = parent.frame()) {
    testthat::skip_if_not_installed("dbplyr")
    connection <- local_connection(scope)
    DBI::dbWriteTable(connection, "records", frame)
    dplyr::tbl(connection, "records")
  }
  test_results(local_table)
  test_fits(local_table)
  test_writing(local_table)
}

test_results <- function(local_table) {
  testthat::test_that("parts of whole patients give the collected table's results", {
    local_small_parts(500)
    table <- local_table(messy_visits())
    model <- fit_visits(visits(), limits = list(hgb = c(1, 30)))
    scores <- expect_as_collected(odx_score, model, table, keep = "line")
    testthat::expect_true(all(scores$outlier[scores$line %in% c(4L, 84L, 124L)]))
    found <- expect_as_collected(odx_cells, model, table)
    testthat::expect_identical(sum(found$kind == "duplicate"), 3L)
    testthat::expect_identical(found$kind[[1L]], "limit")
    expect_as_collected(odx_cells, model, table, all = TRUE)
    expect_as_collected(odx_explain, model, table)
    expect_as_collected(odx_neighbours, model, table, k = 2)
  })

  testthat::test_that("a changed batch is noted once, and on the rows of every part", {
    local_small_parts()
    lines <- shuffled(as_lines(transform(visits(40L, seed = 2L), creatinine = 88 * creatinine)))
    table <- local_table(lines)
    model <- fit_lines(as_lines(visits(60L)))
    scores <- expect_as_collected(odx_score, model, table)
    testthat::expect_match(scores$note[scores$outlier], "differs from the training rows")
    expect_as_collected(odx_cells, model, table)
    testthat::expect_identical(expect_as_collected(odx_check, model, table)$name, "creatinine")

    withr::local_options(odx.check_cells = 2000)
    testthat::expect_message(problems <- odx_check(model, table), "about 500 rows of .* 1,600 rows")
    testthat::expect_identical(problems$name, "creatinine")
  })

  testthat::test_that("a case base answers for a filtered, joined and sorted query", {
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
    testthat::expect_identical(classes$id, rev(today$patient[today$age > 30]))
    expect_as_collected(odx_cbr_explain, cases, query)
    expect_as_collected(odx_cbr_classify, cases, dplyr::filter(table, !!quote(age > 200)))
  })

  testthat::test_that("a patient larger than a part, and odd names, are no trouble", {
    local_small_parts(100)
    odd <- function(x) stats::setNames(x, c("the id", "order", 'a"b', "c`d?", "rowid", "\u00e4.", "x"))
    model <- fit_quietly(odd(visits()), id = "the id", time = "order")
    table <- local_table(shuffled(odd(visits(3L, each = 40L, seed = 2L))))
    expect_as_collected(odx_score, model, table)
    # The core finds this column too.
    renamed <- dplyr::rename(table, "the id " = "the id")
    testthat::expect_identical(quietly(odx_score(model, renamed)), quietly(odx_score(model, table)))
    expect_as_collected(odx_score, model, dplyr::select(table, !"the id"))
  })

  testthat::test_that("an error names the row of the whole table, and leaves no file", {
    local_small_parts(300)
    table <- local_table(transform(labs(), hgb = replace(hgb, 150L, 1e200)))
    testthat::expect_error(odx_score(fit_quietly(labs()), table), "row 150", class = "odx_error")
    testthat::expect_length(list.files(tempdir(), "^odx-parts"), 0L)
  })
}

test_fits <- function(local_table) {
  testthat::test_that("a fit on a query is the fit on its rows", {
    local_small_parts(300)
    table <- local_table(transform(patients(), sex = as.character(sex)))
    rows <- dplyr::collect(table)
    same_fit <- function(fit) {
      testthat::expect_identical(quietly(fit(table))$bytes, quietly(fit(rows))$bytes)
    }
    same_fit(function(x) odx_fit(diagnosis ~ . - age, x, id = "patient"))
    same_fit(function(x) odx_fit(x, ~ hgb + hct, by = "sex"))
    same_fit(function(x) odx_fit(dplyr::group_by(x, !!quote(sex)), method = "knn"))
    testthat::expect_error(
      odx_fit(dplyr::filter(table, !!quote(age > 200))),
      class = "odx_error_data"
    )
  })

  testthat::test_that("a fit on a large table takes the same whole patients in any order", {
    local_small_parts()
    lines <- as_lines(visits(120L, each = 4L))
    fit <- function(frame) odx_fit(local_table(frame), max_rows = 1200, threads = 2L)
    notes <- notes_of(model <- fit(lines))
    testthat::expect_match(notes[[1L]], "sample of .* 2,400 rows, whole patients by \"patient\"")
    testthat::expect_message(ids <- odx_score(model)$id, "For all 2,400 rows, give the table")
    testthat::expect_true(all(table(ids) == 20L))
    testthat::expect_equal(length(ids), 1200, tolerance = 0.25)
    testthat::expect_setequal(quietly(odx_score(fit(shuffled(lines))))$id, ids)
    testthat::expect_output(print(model), "Sample of: +2,400 rows")
  })

  testthat::test_that("a patient is found whose id seldom repeats in a sample of rows", {
    wide <- stats::setNames(visits(3000L, each = 2L)[1:4], c("study_id", "date", "weight", "hgb"))
    table <- local_table(wide[order(wide$date), ])
    ids <- quietly(odx_score(odx_fit(table, max_rows = 200)))$id
    testthat::expect_true(length(ids) > 100L && all(table(ids) == 2L))
    testthat::expect_message(odx_fit(table, ~ weight + hgb, id = FALSE, max_rows = 200), "rows\\. To")
  })
}

test_writing <- function(local_table) {
  testthat::test_that("results go into a new table, or to a function, a part at a time", {
    local_small_parts(500)
    table <- local_table(messy_visits())
    model <- fit_visits(visits())
    expected <- quietly(odx_score(model, table, keep = "line"))
    stored <- quietly(odx_score(model, table, keep = "line", into = "the scores"))
    joined <- dplyr::inner_join(stored, table, by = c("line", time = "date"))
    joined <- dplyr::collect(dplyr::arrange(joined, !!quote(row)))
    testthat::expect_identical(joined$score, expected$score)
    testthat::expect_identical(joined$reason, expected$reason)
    testthat::expect_identical(joined$id, joined$patient)
    testthat::expect_error(odx_score(model, table, into = "records"), "there already")

    sizes <- integer()
    quietly(odx_score(model, table, into = function(part) sizes <<- c(sizes, nrow(part))))
    testthat::expect_identical(sum(sizes), nrow(expected))
    testthat::expect_lt(max(sizes), nrow(expected) / 3)
  })

  testthat::test_that("an interrupt leaves no table, no file and no open query", {
    local_small_parts(300)
    table <- local_table(labs())
    connection <- dbplyr::remote_con(table)
    model <- fit_quietly(labs())
    withr::local_options(odx.progress_after = 0)
    for (stage in c("reading", "answering")) {
      interrupt <- function(bar) {
        if (grepl(stage, conditionMessage(bar))) invokeRestart("stop") else invokeRestart("muffleMessage")
      }
      stopped <- withRestarts(
        withCallingHandlers(odx_score(model, table, into = "scores"), message = interrupt),
        stop = function() "stopped"
      )
      testthat::expect_identical(stopped, "stopped")
      testthat::expect_identical(testthat::expect_silent(DBI::dbListTables(connection)), "records")
      testthat::expect_length(list.files(tempdir(), "^odx-parts"), 0L)
    }
  })
}
