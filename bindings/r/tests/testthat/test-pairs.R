pressures <- function() {
  set.seed(1)
  bp <- paste0(round(rnorm(200, 125, 14)), "/", round(rnorm(200, 78, 9)))
  data.frame(age = sample(20:85, 200, TRUE), bp = replace(bp, 3, "1200/80"))
}

test_that("an error in either of two numbers in a cell is named, in text and in a factor", {
  for (as_type in list(as.character, as.factor)) {
    fit <- suppressMessages(odx_fit(transform(pressures(), bp = as_type(bp))))
    expect_true(odx_score(fit)$outlier[3])
    expect_identical(odx_score(fit)$feature[3], "bp (1st number)")
    stored <- unserialize(serialize(fit, NULL))
    scores <- odx_score(stored, data.frame(age = 50, bp = c("124/79", "124/790")))
    expect_identical(scores$outlier, c(FALSE, TRUE))
    expect_identical(scores$feature[2], "bp (2nd number)")
  }
})

test_that("a predictor whose levels look like two numbers keeps them, as in lm", {
  rows <- transform(mtcars, titre = paste0("1:", 16 * cyl))
  expect_equal(
    odx_influence(mpg ~ wt + titre, rows)$cooks_d,
    unname(cooks.distance(lm(mpg ~ wt + titre, rows)))
  )
})
