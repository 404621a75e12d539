skip_if_not_installed("dplyr")

table <- labs()
grouped <- dplyr::group_by(table, sex)

test_that("the groups of a table are `by`", {
  expect_message(fit <- odx_fit(grouped, id = "patient"), 'grouped by "sex"', class = "odx_note")
  expect_identical(fit, fit_quietly(table, id = "patient", by = "sex"))
  expect_identical(fit_quietly(~ hgb + hct, grouped), fit_quietly(~ hgb + hct, table, by = "sex"))
  expect_identical(describe(fit_quietly(dplyr::group_by(patients(), sex, diagnosis)))$by, c(
    "sex", "diagnosis"
  ))
  for (formula in c(hgb ~ hct, log(hgb) ~ hct)) {
    expect_identical(
      quietly(odx_influence(formula, grouped)), quietly(odx_influence(formula, table, by = "sex"))
    )
  }
})

test_that("what the call says of a column comes before its grouping, with a note", {
  by_patient <- dplyr::group_by(table, patient)
  expect_message(fit <- odx_fit(by_patient, id = "patient"), '"patient" is not used')
  expect_identical(fit, fit_quietly(table, id = "patient"))
  expect_message(odx_influence(hgb ~ hct + sex, grouped), '"sex" is not used')
  fit <- fit_quietly(dplyr::group_by(patients(), sex), by = "diagnosis")
  expect_identical(describe(fit)$by, "diagnosis")
})

test_that("new rows keep their groups, and a grouping that the model lacks is noted", {
  fit <- fit_quietly(grouped, id = "patient")
  expect_no_message(augmented <- augment(fit, new_data = grouped))
  expect_identical(dplyr::group_vars(augmented), "sex")
  expect_identical(augmented$.score, odx_score(fit)$score)
  whole <- fit_quietly(table, id = "patient")
  for (verb in c(odx_score, odx_explain, odx_check, predict, augment)) {
    expect_message(verb(whole, grouped), '"sex" is not used', class = "odx_note")
  }
})
