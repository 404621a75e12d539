scores_of <- function(table, ...) odx_score(fit_quietly(table, method = "knn", ...))$score

test_that("tibbles, data.tables, lists and matrices give a data frame's scores", {
  skip_if_not_installed("tibble")
  skip_if_not_installed("data.table")
  table <- labs()
  expect_identical(scores_of(tibble::as_tibble(table)), scores_of(table))
  expect_identical(scores_of(data.table::as.data.table(table)), scores_of(table))
  expect_identical(scores_of(as.list(table)), scores_of(table))
  numbers <- table[c("age", "hgb", "hct")]
  expect_identical(scores_of(as.matrix(numbers)), scores_of(numbers))
  expect_identical(scores_of(unname(as.matrix(numbers))), scores_of(numbers))
})

test_that("one row of a matrix is one new row", {
  x <- normal_matrix(50L, 3L)
  fit <- fit_quietly(x)
  expect_identical(odx_score(fit, x[7L, ])$score, odx_score(fit)$score[[7L]])
})

test_that("text gives the scores of the numbers and factors that it spells", {
  table <- labs()
  expect_identical(scores_of(lapply(table, as.character)), scores_of(table))
})

test_that("ordered factors and logicals are categories, and dates are set aside", {
  table <- transform(labs(),
    stage = ordered(age %/% 30L), anaemic = hgb < 13, seen = as.Date("2026-01-01") + age
  )
  table$sampled <- as.POSIXlt(table$seen)
  roles <- with(odx_columns(fit_quietly(table)), setNames(role, name))
  expect_identical(roles[c("stage", "seen", "sampled")], c(
    stage = "categorical", seen = "ignored", sampled = "ignored"
  ))
  expect_true("anaemic" %in% odx_explain(fit_quietly(table), rows = 1)$feature)
})

test_that("NA is missing in every type of column, as a factor's level too", {
  table <- transform(labs(), anaemic = hgb < 13, ward = rep(c("east", "west"), 100L))
  table[1:3, -1L] <- NA
  table$sex <- addNA(table$sex)
  expect_equal(odx_columns(fit_quietly(table, id = "patient"))$missing[-1L], rep(3, 8L))
})

test_that("matrix and data frame columns are spread", {
  table <- labs()[c("age", "hgb", "hct", "glucose")]
  packed <- data.frame(age = table$age)
  packed$blood <- as.matrix(table[c("hgb", "hct")])
  packed$other <- table["glucose"]
  packed$age <- matrix(table$age)
  fit <- fit_quietly(packed, method = "knn")
  expect_identical(odx_columns(fit)$name, c("age", "blood.hgb", "blood.hct", "other.glucose"))
  expect_identical(odx_score(fit, packed)$score, scores_of(table))
})

test_that("a list column is set aside with a note, and is an error where it is needed", {
  table <- labs()
  table$history <- as.list(table$age)
  expect_message(fit <- odx_fit(table, id = "patient"), '"history".*list', class = "odx_note")
  expect_identical(odx_score(fit, table)$score, odx_score(fit)$score)
  expect_error(odx_fit(table, features = "history"), '"history"', class = "odx_error_data")
  table$age <- table$history
  expect_error(odx_score(fit, table), '"age" is a list', class = "odx_error_data")
})

test_that("a duration is scored in the unit of the fit, or refused", {
  table <- transform(labs(), wait = as.difftime(age * 1.5, units = "mins"))
  fit <- fit_quietly(table, id = "patient", method = "knn")
  units(table$wait) <- "hours"
  expect_equal(odx_score(fit, table)$score, odx_score(fit)$score)
  path <- withr::local_tempfile()
  odx_save(fit, path)
  expect_error(odx_score(odx_load(path), table), '"wait".*unit', class = "odx_error_data")
})

test_that("labelled vectors give their categories and their declared missing values", {
  labelled <- function(x, ...) structure(x, ..., class = c("haven_labelled", "vctrs_vctr"))
  table <- labs()
  table$ward <- labelled(rep(c(1, 2, 3, 1e5), 50L), labels = c(a = 1, b = 2, c = 3, d = 1e5))
  table$age <- labelled(replace(table$age, 1:3, c(999, -1, -2)),
    labels = c(refused = 999), na_values = 999, na_range = c(-9, -1)
  )
  fit <- fit_quietly(table, id = "patient")
  columns <- odx_columns(fit)
  expect_identical(columns$role[match(c("ward", "age"), columns$name)], c("categorical", "numeric"))
  expect_equal(columns$missing[columns$name == "age"], 3)
  expect_identical(odx_score(fit, table)$score, odx_score(fit)$score)
})

test_that("names and labels in latin1 match those in UTF-8", {
  table <- labs()
  names(table)[[2L]] <- "gr\u00f6\u00dfe"
  table$sex <- ifelse(table$sex == "male", "m\u00e4nnlich", "weiblich")
  latin <- table
  names(latin) <- iconv(names(table), "UTF-8", "latin1")
  latin$sex <- iconv(table$sex, "UTF-8", "latin1")
  fit <- fit_quietly(latin, features = names(latin)[2:3], id = "patient")
  expect_identical(odx_explain(fit, table), odx_explain(fit, latin))
  expect_setequal(odx_explain(fit, rows = 1)$feature, names(table)[2:3])
})

test_that("a column with a blank or a repeated name is still scored", {
  named <- labs()[c("age", "hgb", "hct", "potassium")]
  table <- setNames(named, c("", "x", "x", "potassium"))
  fit <- fit_quietly(table, method = "knn")
  expect_identical(odx_score(fit, table)$score, scores_of(named))
})

test_that("no new rows give no rows, with the usual columns", {
  table <- patients()
  fit <- fit_quietly(table, id = "patient", outcome = "diagnosis")
  for (verb in list(odx_score, odx_explain, odx_neighbours, odx_cbr_classify)) {
    expect_identical(verb(fit, table[0L, ]), verb(fit, table[1:2, ])[0L, ])
  }
})

test_that("what is no table is refused", {
  fit <- fit_quietly(labs())
  expect_error(odx_fit("labs.csv"), "data frame", class = "odx_error_argument")
  expect_error(odx_explain(fit, 42), "rows = ", class = "odx_error_argument")
  expect_error(odx_fit(list(a = 1:9, b = 1:8)), '"b" has 8', class = "odx_error_data")
  expect_error(odx_fit(data.frame()), class = "odx_error_data")
  expect_error(odx_score(fit, labs()[-4L]), "hgb", class = "odx_error_data")
})
