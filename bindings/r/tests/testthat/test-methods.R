fit <- fit_quietly(labs(), id = "patient")
cases <- fit_quietly(diagnosis ~ ., patients(), id = "patient")

# The text that a plot draws, from an uncompressed PDF.
drawn_text <- function(code) {
  path <- withr::local_tempfile(fileext = ".pdf")
  withr::with_pdf(path, code, compress = FALSE, useKerning = FALSE)
  lines <- grep(") Tj$", readLines(path, warn = FALSE), value = TRUE, useBytes = TRUE)
  gsub("\\", "", sub("^[^(]*\\((.*)\\) Tj$", "\\1", lines), fixed = TRUE)
}

test_that("print gives the counts and the roles", {
  expect_output(print(fit), "model of 200 rows and 6 features.*Id: +patient")
  expect_output(print(cases), "case base.*Outcome: +diagnosis.*Classifier: +distance")
})

test_that("summary gives the notes and the worst row first", {
  expect_identical(summary(fit)$flagged$row[[1L]], 42L)
  expect_output(print(summary(fit)), "P1-0042: potassium is 47")
  expect_output(print(summary(fit_quietly(labs()))), "Notes:.*patient")
})

test_that("predict gives scores, or classes for a case base", {
  july <- patients(30L, seed = 2L)
  expect_identical(predict(fit, july), odx_score(fit, july)$score)
  expect_identical(predict(fit, type = "outlier"), odx_score(fit)$outlier)
  expect_identical(predict(cases, july), odx_cbr_classify(cases, july)$class)
  expect_error(predict(fit, type = "response"), "p_value", class = "odx_error_option")
})

test_that("glance gives one row, with the same columns for every kind of model", {
  rows <- rbind(glance(fit), glance(cases), glance(fit_quietly(labs(), method = "db")))
  expect_identical(rows$method, c("auto", "auto", "db"))
  expect_identical(rows$outcome, c(NA, "diagnosis", NA))
  expect_identical(rows$flagged[[1L]], sum(odx_score(fit)$outlier))
  expect_identical(tidy(fit), odx_columns(fit))
})

test_that("augment adds the verdicts, and keeps the table's class", {
  skip_if_not_installed("tibble")
  july <- tibble::as_tibble(patients(30L, seed = 2L))
  augmented <- augment(cases, newdata = july)
  expect_identical(augmented[names(july)], july)
  expect_identical(augmented$.score, predict(cases, july, "score"))
  expect_identical(augmented$.class, predict(cases, july))
  expect_identical(augment(cases, patients())$.confidence, odx_cbr_classify(cases)$confidence)
  expect_identical(augment(fit)$id, labs()$patient)
})

test_that("augment refuses a training table that was sorted since", {
  sorted <- labs()[order(labs()$age), ]
  expect_error(augment(fit, sorted), "newdata", class = "odx_error_data")
})

test_that("the plot of a model names its worst row", {
  expect_true("P1-0042" %in% drawn_text(plot(fit)))
  expect_true("My title" %in% drawn_text(plot(fit, main = "My title")))
})

test_that("the plot of a row gives its verdict, its values and its gaps", {
  expect_match(drawn_text(plot(fit, rows = 42)), "^potassium: 47 \\(expected [0-9]", all = FALSE)
  text <- drawn_text(plot(fit, transform(labs()[1L, ], age = NA), top = 6L))
  expect_match(text, "P1-0001: not flagged", all = FALSE)
  expect_true("age: missing" %in% text)
  expect_match(drawn_text(plot(fit, rows = 1, top = 2L)), "4 more columns", all = FALSE)
})

test_that("plotting leaves the margins as they were", {
  withr::local_pdf(NULL)
  before <- par("mai")
  plot(fit, rows = 1:2)
  expect_identical(par("mai"), before)
})

test_that("the plot of influence names the influential row", {
  influence <- odx_influence(hgb ~ potassium, labs(), id = "patient")
  expect_true(all(c("Cook's distance", "P1-0042") %in% drawn_text(plot(influence))))
})

test_that("predict gives each class's chance", {
  cases <- fit_quietly(Species ~ ., iris)
  chances <- predict(cases, iris[c(1L, 120L), ], type = "prob")
  votes <- odx_cbr_classify(cases, iris[c(1L, 120L), ], votes = TRUE)
  expect_identical(colnames(chances), levels(iris$Species))
  expect_identical(unname(chances[, "setosa"]), votes$vote_setosa)
  expect_equal(votes$share_setosa, c(1, 0))
  expect_gt(chances[1L, "setosa"], 0.9)
  expect_equal(unname(rowSums(chances)), c(1, 1))
})

test_that("augment takes new rows under the name that tidymodels uses", {
  fit <- fit_quietly(labs())
  july <- labs(seed = 2L)
  expect_identical(augment(fit, new_data = july)$.score, odx_score(fit, july)$score)
  expect_error(augment(fit, newdata = july, new_data = july), class = "odx_error_argument")
})
