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
  costs <- c(Yes = 5)
  best <- quietly(odx_cbr_classify(cases, today, costs = costs))$best
  expect_equal(overall(cases, today, costs = costs), mean(best == today$type))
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

test_that("a column that gives a numeric outcome away is named", {
  notes <- function(table) paste(capture_messages(odx_fit(table, outcome = "depth")), collapse = "")
  expect_no_match(notes(quakes[1:300, ]), "given away")
  in_miles <- transform(quakes[1:300, ], miles = round(depth / 1.609, -1L))
  expect_match(notes(in_miles), "given away by the value of \"miles\"\\.")
})

test_that("an outcome may have more different values than a column may have categories", {
  table <- withr::with_seed(1L, data.frame(x = stats::runif(110000L), e = stats::rnorm(110000L)))
  cases <- fit_quietly(data.frame(x = table$x, y = 10 * table$x + table$e), outcome = "y")
  copy <- unserialize(serialize(cases, NULL))
  found <- quietly(odx_cbr_classify(copy, data.frame(x = 0.5)))
  expect_equal(found$estimate, 5, tolerance = 0.02)
  expect_equal(found$high - found$low, 2 * stats::qnorm(0.95), tolerance = 0.4)
})

test_that("a few sick patients are no change of units, but a few in other units are", {
  lab <- function(size, level) data.frame(crp = stats::rlnorm(size, log(level), 0.4))
  withr::local_seed(1L)
  fit <- fit_quietly(lab(1000L, 5), method = "knn")
  problem <- function(batch) as.character(quietly(odx_check(fit, batch))$problem)
  expect_identical(problem(data.frame(crp = c(10, 11, 13, 15, 19, 24))), "drift")
  expect_identical(problem(lab(6L, 50)), "units")
})

stays <- function() {
  withr::with_seed(1L, data.frame(
    age = round(stats::rnorm(1500L, 60, 12)), ward = "med",
    los = round(stats::rlnorm(1500L, 1.7, 0.5))
  ))
}
fit_notes <- function(...) paste(capture_messages(odx_fit(...)), collapse = "")

test_that("far outcomes that their neighbours bear out are kept", {
  table <- stays()
  table$ward[1:12] <- "transplant"
  table$los[1:12] <- 110:121
  cases <- unserialize(serialize(fit_quietly(table, outcome = "los"), NULL))
  found <- quietly(odx_cbr_classify(cases, data.frame(age = c(50, 60), ward = "transplant")))
  expect_equal(found$estimate, c(115.5, 115.5), tolerance = 0.04)
})

test_that("intervals hold for a small group whose outcomes are high and scatter widely", {
  bills <- function(size) {
    ward <- sample(c("med", "icu"), size, TRUE, c(0.95, 0.05))
    data.frame(
      age = round(stats::rnorm(size, 60, 12)), na = round(stats::rnorm(size, 140, 3)), ward,
      cost = round(stats::rlnorm(size, 7 + 2 * (ward == "icu"), 1))
    )
  }
  withr::local_seed(1L)
  cases <- fit_quietly(bills(2000L), outcome = "cost")
  today <- bills(5000L)
  found <- quietly(odx_cbr_classify(cases, today))
  is_held <- today$cost >= found$low & today$cost <= found$high
  expect_gt(min(tapply(is_held, today$ward, mean, na.rm = TRUE)), 0.8)
})

test_that("a code for missing in the outcome is named, and moves no estimate", {
  table <- stays()[c("age", "los")]
  table$los[1:40] <- 999
  expect_match(fit_notes(table, outcome = "los"), "40 values of 999.*missing = ")
  cases <- fit_quietly(table, outcome = "los")
  found <- quietly(odx_cbr_classify(cases, data.frame(age = 60)))
  expect_equal(found$estimate, mean(table$los[-(1:40)]), tolerance = 0.1)
  expect_match(odx_columns(cases)$note[[2L]], "a measurement")
  expect_no_match(fit_notes(table, outcome = "los", missing = list(los = numeric())), "999")
})

test_that("a code or another unit among retained outcomes is named, and a code moves nothing", {
  table <- stays()[c("age", "los")]
  is_past <- seq_len(nrow(table)) %% 2L == 0L
  cases <- fit_quietly(table[is_past, ], outcome = "los")
  later <- table[!is_past, ]
  later$age <- later$age + 0.01
  expect_no_match(capture_messages(odx_cbr_retain(cases, later)), "Check")
  in_hours <- capture_messages(odx_cbr_retain(cases, transform(later, los = 24 * los)))
  expect_match(in_hours, "Check \"los\": its median", all = FALSE)
  later$los[1:40] <- 999
  notes <- capture_messages(grown <- odx_cbr_retain(cases, later))
  expect_match(notes, "40 values of 999.*left out", all = FALSE)
  found <- quietly(odx_cbr_classify(grown, table["age"]))
  expect_equal(mean(found$best), mean(table$los), tolerance = 0.1)
})

test_that("numbers that are taken as many classes get a note", {
  table <- transform(stays()[1:300, ], los = pmin(los, 14))
  expect_match(fit_notes(table, outcome = "los"), "taken as a class.*types")
})

test_that("a small third class does not hide a giveaway", {
  result <- rep(c("negative", "positive", "invalid"), c(500L, 60L, 30L))
  cycles <- withr::with_seed(1L, stats::rnorm(590L, ifelse(result == "positive", 20, 45)))
  expect_match(fit_notes(data.frame(cycles, result), outcome = "result"), "given away")
})

test_that("a tie that the costs make is said to be one", {
  cases <- fit_quietly(MASS::Pima.tr, outcome = "type")
  found <- quietly(odx_cbr_classify(cases, MASS::Pima.te, costs = c(Yes = 5)))
  expect_match(found$note[found$status == "ambiguous"], "costs")
})
