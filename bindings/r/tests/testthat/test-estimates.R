past <- seq(1L, 1000L, by = 2L)

test_that("a measurement gets estimates whose errors are those that odx_evaluate gives", {
  cases <- fit_quietly(quakes[past, ], outcome = "depth")
  today <- quakes[-past, ]
  result <- quietly(odx_cbr_classify(cases, today))
  expect_type(result$best, "double")
  expect_identical(quietly(predict(cases, today)), result$estimate)
  expect_error(quietly(predict(cases, today, type = "class")), "estimate", class = "odx_error")
  figures <- quietly(odx_evaluate(cases, today))
  expect_equal(figures$rmse, sqrt(mean((result$estimate - today$depth)^2, na.rm = TRUE)))
  expect_equal(figures$mae, mean(abs(result$estimate - today$depth), na.rm = TRUE))
  is_held <- today$depth >= result$low & today$depth <= result$high
  expect_equal(figures$coverage, mean(is_held, na.rm = TRUE))
  expect_lt(figures$rmse, 0.5 * sigma(lm(depth ~ ., today)))
})

test_that("the AUC is that of Wilcoxon's test on the votes", {
  cases <- fit_quietly(MASS::Pima.tr, outcome = "type")
  votes <- quietly(predict(cases, MASS::Pima.te, type = "prob"))[, "Yes"]
  is_yes <- MASS::Pima.te$type == "Yes"
  pairs <- wilcox.test(votes[is_yes], votes[!is_yes], exact = FALSE)$statistic[[1L]]
  figures <- quietly(odx_evaluate(cases, MASS::Pima.te))
  expect_equal(figures$auc[figures$class == "Yes"], pairs / sum(is_yes) / sum(!is_yes))
})

test_that("an explanation names classes in the outcome's own type", {
  why <- odx_cbr_explain(fit_quietly(iris, outcome = "Species"), rows = 1)
  expect_identical(why$best, iris$Species[rep(1L, 4L)])
  expect_identical(why$runner_up, iris$Species[rep(51L, 4L)])
  expect_match(why$feature[[1L]], "Petal")
})

test_that("the calibration plot bins every row", {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  today <- MASS::Pima.te
  cases <- fit_quietly(MASS::Pima.tr, outcome = "type")
  overall <- function(...) {
    points <- quietly(odx_plot_calibration(...))
    weighted.mean(points$observed, points$rows)
  }
  expect_equal(overall(cases, today, class = "Yes"), mean(today$type == "Yes"))
  best <- quietly(predict(cases, today, type = "best"))
  expect_equal(overall(cases, today, main = "Pima"), mean(best == today$type))
  expect_error(overall(cases, today, class = "Maybe"), "one of", class = "odx_error")
  numbers <- fit_quietly(MASS::Pima.tr, outcome = "glu")
  is_estimated <- !is.na(quietly(predict(numbers, today)))
  expect_equal(overall(numbers, today), mean(today$glu[is_estimated]))
})

test_that("the interval of an outcome that is mostly 0 reaches 0", {
  table <- withr::with_seed(1L, {
    x <- stats::runif(2000L, 0, 10)
    cost <- ifelse(stats::runif(2000L) < 0.02 * x, stats::rexp(2000L, 0.01), 0)
    data.frame(x, noise = stats::rnorm(2000L), cost)
  })
  cases <- fit_quietly(table[1:1000, ], outcome = "cost")
  result <- quietly(odx_cbr_classify(cases, table[-(1:1000), ]))
  expect_identical(range(result$low, na.rm = TRUE), c(0, 0))
})

test_that("a gap gives no support to an estimate", {
  cases <- fit_quietly(quakes[past, ], outcome = "depth")
  why <- quietly(odx_cbr_explain(cases, transform(quakes[2L, ], long = NA_real_)))
  expect_identical(why$support[why$feature == "long"], 0)
})
