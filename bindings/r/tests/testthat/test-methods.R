# COPOD and ECOD as they are defined: each cell of `cells` against the columns of `training`.
tail_parts <- function(training, cells, method) {
  vapply(seq_along(training), function(j) {
    column <- training[[j]]
    left <- -log(stats::ecdf(column)(cells[[j]]))
    right <- -log(stats::ecdf(-column)(-cells[[j]]))
    skewness <- round(mean(scale(column)^3), 9L)
    skewed <- (skewness <= 0) * left + (skewness >= 0) * right
    if (method == "copod") pmax(skewed, (left + right) / 2) else pmax(left, right, skewed)
  }, numeric(nrow(cells)))
}

by_cell <- function(bars, column, features) {
  unname(tapply(bars[[column]], list(bars$row, factor(bars$feature, features)), sum))
}

for (method in c("copod", "ecod")) {
  test_that(paste(method, "gives the training rows the parts of its definition"), {
    # Between them: ties, both skews, a symmetric column, and few and many distinct values.
    for (table in list(cbind(mtcars, even = 1:32 / 10), quakes, faithful)) {
      fit <- fit_on_numbers(table, method = method)
      parts <- tail_parts(table, table, method)
      expect_equal(odx_score(fit)$score, rowSums(parts), tolerance = 1e-12)
      bars <- odx_explain(fit)
      expect_equal(by_cell(bars, "contribution", names(table)), parts)
      cutoffs <- apply(parts, 2L, stats::quantile, 0.99, names = FALSE)
      expect_equal(by_cell(bars, "cutoff_extreme", names(table))[1L, ], cutoffs)
    }
  })

  test_that(paste(method, "holds new rows against the training values alone"), {
    fresh <- (quakes[1:50, ] + quakes[51:100, ]) / 2
    scores <- suppressMessages(odx_score(fit_on_numbers(quakes, method = method), fresh))
    expect_equal(scores$score, rowSums(tail_parts(quakes, fresh, method)), tolerance = 1e-12)
  })
}

test_that("a category's part is the log of how much commoner the commonest is", {
  table <- data.frame(ward = rep(c("a", "b", "c"), c(20L, 10L, 2L)), mpg = mtcars$mpg)
  bars <- odx_explain(fit_quietly(table, method = "ecod"), columns = "ward")
  expect_equal(bars$contribution, rep(log(c(1, 2, 10)), c(20L, 10L, 2L)))
  expect_identical(unique(bars$expected_category), "a")
})

test_that("iforest's paths are the exact means over all random cuts", {
  mean_path <- function(rows) 2 * sum(1 / seq_len(rows - 1L)) - 2 * (rows - 1) / rows
  # A cut falls in each gap of a column with the gap's share of the range.
  exact_path <- function(points, point, levels) {
    if (nrow(points) == 1L || levels == 0L) {
      return(mean_path(nrow(points)))
    }
    1 + mean(vapply(seq_along(point), function(j) {
      cuts <- sort(points[, j])
      paths <- vapply(cuts[-length(cuts)], function(cut) {
        together <- (points[, j] <= cut) == (point[[j]] <= cut)
        exact_path(points[together, , drop = FALSE], point, levels - 1L)
      }, numeric(1L))
      stats::weighted.mean(paths, diff(cuts))
    }, numeric(1L)))
  }
  points <- cbind(x = c(0, 1, 3, 4, 6, 9), y = c(5, 0, 7, 1, 3, 4))
  fit <- fit_on_numbers(as.data.frame(points), method = "iforest", trees = 5000)
  paths <- -log2(odx_score(fit)$score) * mean_path(6L)
  expect_lt(max(abs(paths - apply(points, 1L, exact_path, points = points, levels = 3L))), 0.05)
})

test_that("on linear data the autoencoder reconstructs as the principal components do", {
  factors <- normal_matrix(1000L, 8L)
  loadings <- rbind(cos(1:6), sin(1:6))
  table <- as.data.frame(factors[, 1:2] %*% loadings + 0.2 * factors[, 3:8])
  components <- stats::prcomp(table, rank. = 2L)
  projected <- sweep(components$x %*% t(components$rotation), 2L, components$center, "+")
  fit <- fit_on_numbers(table, method = "autoencoder", hidden = c(16, 2, 16), epochs = 100)
  bars <- odx_explain(fit)
  # Each row's first bar has what the other cells suggest, and not the reconstruction.
  bars$expected[!duplicated(bars$row)] <- NA
  apart <- by_cell(bars, "expected", names(table)) - projected
  expect_lt(sqrt(mean(apart^2, na.rm = TRUE)), 0.06)
  errors <- sqrt(rowSums((as.matrix(table) - projected)^2))
  expect_gt(stats::cor(odx_score(fit)$score, errors, method = "spearman"), 0.9)
})
