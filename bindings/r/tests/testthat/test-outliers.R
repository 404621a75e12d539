test_that("a slipped decimal point is flagged and named with no options", {
  scores <- odx_score(fit_quietly(labs(), id = "patient"))
  expect_s3_class(scores, "data.frame", exact = TRUE)
  expect_named(
    scores, c("row", "id", "score", "p_value", "outlier", "status", "feature", "reason", "note")
  )
  expect_identical(scores$row, 1:200)
  expect_identical(which.max(scores$score), 42L)
  expect_true(scores$outlier[[42L]])
  expect_match(scores$reason[[42L]], "potassium is 47")
})

test_that("knn scores equal those from dist()", {
  x <- normal_matrix(150L, 4L)
  aggregates <- list(mean = mean, largest = max, median = median)
  for (metric in c("euclidean", "manhattan")) {
    nearest <- apply(unname(as.matrix(dist(scale(x), metric))), 1L, function(d) sort(d)[2:7])
    for (aggregate in names(aggregates)) {
      fit <- fit_quietly(x,
        method = "knn", k = 6, aggregate = aggregate, metric = metric, scale = "standard"
      )
      expected <- apply(nearest, 2L, aggregates[[aggregate]])
      expect_equal(odx_score(fit)$score, expected, tolerance = 1e-12)
    }
  }
})

test_that("neighbours are those from dist(), counted from 1", {
  x <- normal_matrix(60L, 3L)
  distances <- unname(as.matrix(dist(x)))[7L, ]
  found <- odx_neighbours(fit_quietly(x, method = "knn", k = 3, scale = "none"), rows = 7)
  expect_identical(found$row, rep(7L, 3L))
  expect_identical(found$rank, 1:3)
  expect_identical(found$neighbour_row, order(distances)[2:4])
  expect_equal(found$distance, sort(distances)[2:4])
})

test_that("lof equals dbscan::lof, whose minPts counts the row itself", {
  skip_if_not_installed("dbscan")
  x <- normal_matrix(300L, 3L)
  fit <- fit_quietly(x, method = "lof", k = 10, scale = "none")
  expect_equal(odx_score(fit)$score, dbscan::lof(x, minPts = 11L), tolerance = 1e-9)
})

test_that("an explanation matches a hand calculation", {
  points <- data.frame(x = c(0, 1, 2, 3, 3), y = c(0, 0, 0, 0, 10))
  fit <- fit_quietly(points, method = "knn", k = 2, scale = "none", features = c("x", "y"))
  bars <- odx_explain(fit, rows = 5)
  expect_identical(bars$feature, c("y", "x"))
  expect_equal(bars$deviation, c(10, 0.5))
  expect_equal(bars$contribution, c(10 + 100 / sqrt(101), 1 / sqrt(101)) / 2)
})

for (method in c("auto", "knn", "lof", "db", "gmm", "copod", "ecod", "iforest", "autoencoder")) {
  table <- labs()
  table$hgb[c(3L, 90L)] <- NA
  fit <- fit_quietly(table, id = "patient", method = method)

  test_that(paste(method, "scores its training table again as it did at the fit"), {
    verdicts <- c("row", "id", "score", "p_value", "outlier", "status")
    expect_identical(odx_score(fit, table)[verdicts], odx_score(fit)[verdicts])
  })

  test_that(paste(method, "splits each score among the columns"), {
    bars <- odx_explain(fit)
    sums <- as.vector(tapply(bars$contribution, bars$row, sum, na.rm = TRUE))
    expect_equal(sums, odx_score(fit)$score)
  })

  test_that(paste(method, "matches columns by name and levels by label"), {
    july <- labs(seed = 2L)
    shuffled <- rev(july)
    shuffled$sex <- factor(july$sex, rev(levels(july$sex)))
    expect_identical(odx_score(fit, shuffled), odx_score(fit, july))
  })
}

test_that("rows are chosen by position, by id or by a logical vector", {
  table <- labs()
  fit <- fit_quietly(table, id = "patient")
  expected <- odx_explain(fit, rows = 42)
  expect_identical(unique(expected$id), table$patient[[42L]])
  expect_identical(odx_explain(fit, id = table$patient[[42L]]), expected)
  expect_identical(odx_explain(fit, rows = c(worst = 42L)), expected)
  expect_identical(odx_explain(fit, rows = replace(table$potassium > 40, 1L, NA)), expected)
  expect_identical(nrow(odx_explain(fit, rows = rep(FALSE, 200L))), 0L)
  expect_error(odx_explain(fit, rows = TRUE), "200 rows", class = "odx_error_option")
  expect_error(odx_explain(fit, rows = 0), class = "odx_error_option")
  expect_error(odx_explain(fit, rows = 201), "201", class = "odx_error_option")
})

test_that("too few rows are an error that says how many are needed", {
  few <- normal_matrix(12L, 2L)
  expect_error(fit_quietly(few, method = "knn", k = 20), "k = 20", class = "odx_error")
  expect_error(fit_quietly(few[0L, ]), "row", class = "odx_error_data")
  expect_error(fit_quietly(few[1L, , drop = FALSE]), "row", class = "odx_error_data")
  expect_identical(nrow(odx_score(fit_quietly(few, method = "lof"))), 12L)
})

test_that("no row is dropped when only the dead have a cause of death", {
  skip_if_not_installed("survival")
  expect_identical(odx_score(fit_quietly(survival::flchain))$row, 1:7874)
})

test_that("a row with every lab missing gets no verdict", {
  empty <- list(age = NA, sex = "male", hgb = NA, hct = NA, potassium = NA, glucose = NA)
  score <- quietly(odx_score(fit_quietly(labs()), empty))
  expect_identical(score$status, "insufficient_data")
  expect_identical(score$outlier, NA)
})

test_that("a check names the column that changed units, and none in a clean batch", {
  fit <- fit_quietly(labs(), id = "patient")
  july <- patients(seed = 2L)
  expect_identical(nrow(odx_check(fit, july)), 0L)
  expect_identical(odx_check(fit, transform(july, glucose = glucose * 18))$name, "glucose")
})

test_that("each column's role is shown", {
  columns <- odx_columns(fit_quietly(patients(), id = "patient", outcome = "diagnosis"))
  expect_identical(columns$name, names(patients()))
  expect_identical(columns$role, c("id", "numeric", "categorical", rep("numeric", 4L), "outcome"))
})
