test_that("bayes with normal densities gives e1071's posteriors, gaps and factors included", {
  skip_if_not_installed("e1071")
  table <- patients(300L)[-1L]
  table$glucose <- table$glucose + 3 * normal_matrix(300L, 1L, seed = 2L)[, 1L]
  table$hgb[seq(1L, 300L, 7L)] <- NA
  table$sex[seq(2L, 300L, 11L)] <- NA
  past <- table[1:200, ]
  today <- table[201:300, ]
  theirs <- stats::predict(e1071::naiveBayes(diagnosis ~ ., past, laplace = 1), today, type = "raw")
  cases <- fit_quietly(past, outcome = "diagnosis", classifier = "bayes", density = "normal")
  ours <- quietly(odx_cbr_classify(cases, today, votes = TRUE))
  expect_equal(ours$share_diabetes, theirs[, "diabetes"], tolerance = 1e-9)
})

test_that("distance with fixed weights and k is class::knn's vote", {
  skip_if_not_installed("class")
  cells <- normal_matrix(500L, 4L)
  outcome <- cut(cells[, 1L] + cells[, 2L] * cells[, 3L], c(-Inf, -0.5, 0.5, Inf), c("a", "b", "c"))
  weights <- c(x1 = 2, x2 = 1, x3 = 1, x4 = 0.25)
  past <- 1:300
  cases <- fit_quietly(data.frame(cells, outcome)[past, ],
    outcome = "outcome", k = 7L, weights = weights, scale = "standard"
  )
  ours <- quietly(odx_cbr_classify(cases, data.frame(cells)[-past, ], votes = TRUE))
  scaled <- scale(cells, scale = apply(cells[past, ], 2L, stats::sd) / weights)
  theirs <- class::knn(scaled[past, ], scaled[-past, ], outcome[past], k = 7L, prob = TRUE)
  votes <- as.matrix(ours[c("share_a", "share_b", "share_c")])
  expect_equal(apply(votes, 1L, max), attr(theirs, "prob"), ignore_attr = TRUE)
  is_clear <- rowSums(votes > attr(theirs, "prob") - 1e-9) == 1L
  expect_gt(mean(is_clear), 0.8)
  expect_identical(ours$best[is_clear], theirs[is_clear])
  expect_false(any(ours$status[!is_clear] == "ok"))
})
