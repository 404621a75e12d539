results <- function() {
  withr::local_seed(1L)
  usual <- c(sodium = 140, potassium = 4.2, glucose = 100)
  data.frame(
    patient = rep(sprintf("P%02d", 1:40), each = 12L),
    date = rep(as.Date("2023-01-01") + 30L * 0:3, each = 3L), test = names(usual),
    value = round(unname(usual) * stats::rlnorm(480L, 0, 0.03), 1L),
    unit = c("mmol/L", "mmol/L", "mg/dL")
  )
}

test_that("limits name the tests of a table that is recognised as long", {
  table <- results()
  table$value[[2L]] <- 8.1
  found <- odx_cells(fit_quietly(table, limits = list(potassium = c(2, 8))))
  expect_identical(found$row[found$kind == "limit"], 2L)
  expect_error(fit_quietly(table, limits = list(value = c(0, 150))), "not a test")
})

test_that("a line with a blank unit is judged in its test's only unit", {
  table <- results()
  table[2L, c("value", "unit")] <- list(39, NA)
  fit <- fit_quietly(table)
  expect_true(odx_score(fit)$outlier[[2L]])
  expect_true(quietly(odx_score(fit, table[2L, ]))$outlier)
})
