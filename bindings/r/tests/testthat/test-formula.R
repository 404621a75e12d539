test_that("a formula gives the model of its options, in either order", {
  table <- patients()
  expected <- fit_quietly(table, outcome = "diagnosis")
  expect_identical(fit_quietly(diagnosis ~ ., table), expected)
  expect_identical(fit_quietly(diagnosis ~ ., data = table), expected)
  expect_identical(fit_quietly(table, diagnosis ~ .), expected)
  expect_identical(
    fit_quietly(~ hgb + hct, table), fit_quietly(table, features = c("hgb", "hct"))
  )
})

test_that("a dot still sets an identifier aside, and a minus removes a column", {
  table <- patients()
  names(table)[[4L]] <- "hgb (g/dL)"
  features <- function(...) unique(odx_explain(fit_quietly(..., table), rows = 1)$feature)
  expect_setequal(
    features(diagnosis ~ . - age - `hgb (g/dL)`), c("sex", "hct", "potassium", "glucose")
  )
  expect_setequal(features(~ `hgb (g/dL)` + hct), c("hgb (g/dL)", "hct"))
  expect_identical(odx_score(fit_quietly(~ . - patient, table, id = "patient"))$id, table$patient)
})

test_that("a model refuses a term that it could not apply to new rows", {
  for (formula in c(~ log(hgb), ~ hgb * hct, factor(age) ~ ., ~ hgb - 1, ~ hgb + offset(hct))) {
    expect_error(odx_fit(formula, patients()), class = "odx_error_option")
  }
  expect_error(odx_fit(~ . - hbg, patients()), '"hbg"', class = "odx_error_data")
  expect_error(odx_fit(sex ~ ., labs(), outcome = "age"), "not both", class = "odx_error_option")
})

test_that("influence takes the formulas of lm(), and equals its measures", {
  table <- patients()[-1L]
  table$hct[c(3L, 50L)] <- NA
  formulas <- c(hgb ~ hct, hgb ~ ., log(hgb) ~ log(hct) + I(age^2), hgb ~ hct * sex + poly(age, 2))
  for (formula in formulas) {
    reference <- lm(formula, table, na.action = na.exclude)
    found <- quietly(odx_influence(formula, table))
    expect_equal(found$cooks_d, unname(cooks.distance(reference)), tolerance = 1e-8)
    expect_equal(found$residual, unname(residuals(reference)), tolerance = 1e-8)
  }
  by_options <- quietly(odx_influence(table, response = "hgb", features = "hct"))
  expect_identical(quietly(odx_influence(hgb ~ hct, table)), by_options)
  by_list <- quietly(odx_influence(table, response = "hgb", features = list("hct")))
  expect_identical(by_list, by_options)
})

test_that("influence refuses a formula that it would misread", {
  table <- transform(patients(), age = as.character(age))
  expect_error(odx_influence(~hct, table), "response", class = "odx_error_option")
  expect_error(odx_influence(hgb ~ log(hct) + age, table), '"age"', class = "odx_error_data")
  expect_error(odx_influence(hgb ~ log(htc), table), "htc", class = "odx_error_data")
})

test_that("influence takes text in computed terms as lm() does, with no note on their zeros", {
  table <- transform(patients(), sex = as.character(sex))
  for (formula in c(hgb ~ hct * sex, hgb ~ poly(age, 2) + sex)) {
    expect_no_message(found <- odx_influence(formula, table))
    expect_equal(found$cooks_d, unname(cooks.distance(lm(formula, table))), tolerance = 1e-8)
  }
})
