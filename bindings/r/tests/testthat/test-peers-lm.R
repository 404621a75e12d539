expect_as_lm <- function(table, response, features) {
  model <- stats::lm(stats::reformulate(features, response), table, na.action = stats::na.exclude)
  result <- suppressMessages(odx_influence(table,
    response = response, features = features, coefficients = TRUE, threads = 2L
  ))
  complete <- stats::complete.cases(table[c(response, features)])
  expect_same <- function(ours, theirs) {
    testthat::expect_lt(max(abs(ours - theirs)[complete] / (1e-3 + abs(theirs[complete]))), 1e-8)
    testthat::expect_true(all(is.na(ours[!complete])))
  }
  expect_same(result$residual, stats::residuals(model))
  expect_same(result$leverage, stats::hatvalues(model))
  expect_same(result$studentised, stats::rstudent(model))
  expect_same(result$cooks_d, stats::cooks.distance(model))
  expect_same(result$dffits, stats::dffits(model))
  changes <- stats::dfbetas(model)
  expect_same(result$dfbetas, changes[cbind(seq_len(nrow(table)), max.col(abs(changes), "first"))])
  each <- result[startsWith(names(result), "dfbetas_")]
  names(each) <- gsub("dfbetas|_", "", names(each))
  testthat::expect_setequal(names(each), gsub("_", "", colnames(changes)))
  for (term in colnames(changes)) expect_same(each[[gsub("_", "", term)]], changes[, term])
}

test_that("influence equals lm's, with a factor whose baseline is not the first by name", {
  expect_as_lm(patients(700L), "hgb", c("hct", "sex", "age", "diagnosis"))
})

test_that("influence equals lm's on a rank-deficient design", {
  table <- transform(patients(), total = age + 2 * hct, is_male = as.numeric(sex == "male"))
  expect_as_lm(table, "hgb", c("total", "age", "hct", "is_male", "sex", "glucose"))
})

test_that("influence equals lm's on a table with gaps, and on an ill-conditioned one", {
  expect_as_lm(datasets::airquality, "Ozone", c("Solar.R", "Wind", "Temp"))
  expect_as_lm(datasets::longley, "Employed", c("GNP", "Unemployed", "Population", "Year"))
})

test_that("the flags follow each rule as R computes it", {
  for (rows in c(5L, 12L, 301L)) {
    table <- withr::with_seed(rows, data.frame(x = stats::runif(rows), y = stats::rt(rows, 2)))
    model <- stats::lm(y ~ x, table)
    flags <- function(cutoff) quietly(odx_influence(table, y ~ x, cutoff = cutoff))$outlier
    cook <- unname(stats::cooks.distance(model))
    fits <- unname(abs(stats::dffits(model)))
    betas <- unname(apply(abs(stats::dfbetas(model)), 1L, max))
    chance <- unname(2 * rows * stats::pt(-abs(stats::rstudent(model)), rows - 3L))
    expect_identical(flags(NULL), chance < 0.05 | cook > 1)
    expect_identical(flags("small"), cook > 1 | fits > 1 | betas > 1)
    expect_identical(
      flags("large"), cook > 4 / rows | fits > 2 * sqrt(2 / rows) | betas > 2 / sqrt(rows)
    )
  }
})

test_that("a residual is significant just where Bonferroni's correction says so", {
  for (rows in c(4L, 30L, 5000L)) {
    x <- c(0, scale(seq_len(rows - 1L)))
    noise <- stats::residuals(stats::lm(normal_matrix(rows - 1L, 1L) ~ x[-1L]))
    error <- sqrt(sum(noise^2) / (rows - 3L) * rows / (rows - 1L))
    limit <- error * stats::qt(0.025 / rows, rows - 3L, lower.tail = FALSE)
    is_flagged <- function(y) {
      quietly(odx_influence(data.frame(x, y = c(y, noise)), y ~ x, threads = 2L))$outlier[[1L]]
    }
    expect_true(is_flagged(limit * 1.0001))
    expect_false(is_flagged(limit * 0.9999))
  }
})

test_that("the regression classifier equals lm on the class indicators", {
  past <- datasets::iris[c(TRUE, FALSE), ]
  today <- datasets::iris[c(FALSE, TRUE), ]
  indicators <- stats::model.matrix(~ Species - 1, past)
  fitted <- pmax(stats::predict(stats::lm(indicators ~ ., past[1:4]), today), 0)
  cases <- fit_quietly(past, outcome = "Species", classifier = "regression")
  votes <- quietly(odx_cbr_classify(cases, today, votes = TRUE))
  expect_equal(as.matrix(votes[paste0("vote_", levels(past$Species))]), fitted / rowSums(fitted),
    tolerance = 1e-9, ignore_attr = TRUE
  )
})
