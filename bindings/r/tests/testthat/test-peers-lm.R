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
  expect_equal(as.matrix(votes[paste0("share_", levels(past$Species))]), fitted / rowSums(fitted),
    tolerance = 1e-9, ignore_attr = TRUE
  )
})

expect_dfbetas_as_lm <- function(formula, table, found = NULL) {
  found <- found %||% suppressMessages(odx_influence(formula, table, coefficients = TRUE))
  rownames(table) <- NULL
  changes <- stats::dfbetas(stats::lm(formula, table))
  rows <- as.integer(rownames(changes))
  ours <- as.matrix(found[rows, startsWith(names(found), "dfbetas_")])
  ours <- ours[, colSums(!is.na(ours)) > 0L]
  in_order <- function(cells) unname(apply(cells, 1L, sort))
  testthat::expect_equal(in_order(ours), in_order(changes), tolerance = 1e-8)
  testthat::expect_equal(abs(found$dfbetas[rows]), unname(apply(abs(changes), 1L, max)))
}

test_that("an ordered factor has the polynomial contrasts of lm", {
  expect_as_lm(datasets::esoph, "ncases", c("agegp", "alcgp"))
  expect_dfbetas_as_lm(ncases ~ ., datasets::esoph)
  table <- transform(patients(600L), stage = ordered(seq_len(600L) %% 15L))
  expect_dfbetas_as_lm(hgb ~ hct + stage, table)
})

test_that("a level that no complete row has is dropped, as by lm", {
  table <- datasets::esoph[datasets::esoph$agegp != "45-54", ]
  table$tobgp <- factor(table$tobgp, ordered = FALSE)
  table$ncases[table$tobgp == "0-9g/day"] <- NA
  expect_dfbetas_as_lm(ncases ~ agegp + tobgp, table)
  expect_dfbetas_as_lm(sqrt(ncases) ~ agegp + tobgp, table)
})

test_that("each group's contrasts are over its own levels", {
  table <- transform(patients(), stage = cut(age, 4L, ordered_result = TRUE))
  table <- table[table$sex == "male" | as.integer(table$stage) != 2L, ]
  found <- quietly(odx_influence(hgb ~ hct + stage, table, by = "sex", coefficients = TRUE))
  for (rows in split(seq_len(nrow(table)), table$sex)) {
    expect_dfbetas_as_lm(hgb ~ hct + stage, table[rows, ], found[rows, ])
  }
})

test_that("a formula heeds the contrasts of a factor and of the session", {
  table <- transform(patients(), ward = factor(age %% 3L), is_old = age > 60L)
  withr::with_options(
    list(contrasts = c("contr.sum", "contr.helmert")),
    expect_dfbetas_as_lm(hgb ~ hct + ward + is_old, table)
  )
  stats::contrasts(table$ward) <- stats::contr.helmert(3L)
  expect_dfbetas_as_lm(hgb ~ hct + ward, table)
  expect_message(odx_influence(hgb ~ ., table[c("hgb", "ward")]), "default contrasts")
})

test_that("the baseline of text is the first in the locale's order, as in lm", {
  table <- transform(patients(), ward = c("east", "North", "West")[age %% 3L + 1L])
  for (collation in c("C", "C.UTF-8")) {
    withr::with_collate(collation, expect_dfbetas_as_lm(hgb ~ hct + ward, table))
  }
  found <- odx_influence(hgb ~ ward, table, levels = list(ward = "West"), coefficients = TRUE)
  table$ward <- stats::relevel(factor(table$ward), "West")
  expect_dfbetas_as_lm(hgb ~ ward, table, found)
})
