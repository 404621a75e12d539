# The first of some ordinary patients, with these cells changed.
mistyped <- function(...) {
  row <- data.frame(
    patient = "new", age = 60L, sex = "male", hgb = 15.6, hct = 46.6, potassium = 4.7,
    glucose = 5.3, diagnosis = "healthy"
  )
  utils::modifyList(row, list(...))
}

fit <- fit_quietly(patients(1000L), id = "patient")

test_that("each kind of slip is named, with the true value where that is clear", {
  expect_identical(nrow(odx_cells(fit, mistyped())), 0L)
  kind_and_suggestion <- function(...) {
    as.list(odx_cells(fit, mistyped(...))[c("kind", "suggestion")])
  }
  expect_equal(kind_and_suggestion(potassium = 47), list(kind = "decimal", suggestion = 4.7))
  expect_equal(kind_and_suggestion(hct = 64.6), list(kind = "digits", suggestion = 46.6))
  expect_equal(kind_and_suggestion(hct = 102.7), list(kind = "unit", suggestion = 46.6))
  expect_equal(kind_and_suggestion(glucose = 999), list(kind = "code", suggestion = NA_real_))
  swapped <- odx_cells(fit, mistyped(hgb = 46.6, hct = 15.6))
  expect_identical(swapped$kind, rep("swapped", 2L))
  expect_equal(swapped$suggestion, rev(swapped$value))
  reason <- odx_cells(fit, mistyped(potassium = 47))$reason
  expect_identical(reason, "potassium is 47; 4.7 would fit")
})

test_that("a conflict is one finding, which names the other cell", {
  found <- odx_cells(fit, mistyped(hct = 38.2))
  expect_identical(found$kind, "conflict")
  expect_match(found$reason, "^(hct is 38.2, but hgb 15.6|hgb is 15.6, but hct 38.2) suggests")
  found <- odx_cells(fit, mistyped(diagnosis = "diabetes", glucose = 4.1))
  expect_match(found$reason, "diabetes")
  expect_match(found$reason, "glucose")
})

test_that("a sick patient comes after an impossible value", {
  found <- odx_cells(fit, rbind(mistyped(hgb = 6.5, hct = 19.5), mistyped(potassium = 47)))
  expect_identical(found$row, 2:1)
  expect_identical(found$kind, c("decimal", "extreme"))
  expect_identical(found$suggestion[[2L]], NA_real_)
})

test_that("every flagged row has a finding and no other has, under any method", {
  for (method in c("auto", "gmm", "knn", "lof", "db", "copod", "ecod", "iforest", "autoencoder")) {
    # By their ranks alone, the slipped value is nothing special among the rows that it came with.
    training <- if (method %in% c("copod", "ecod")) labs()[-42L, ] else labs()
    model <- fit_quietly(training, id = "patient", method = method)
    fresh <- if (nrow(training) < nrow(labs())) labs()
    found <- suppressMessages(odx_cells(model, fresh))
    expect_setequal(found$row, which(suppressMessages(odx_score(model, fresh))$outlier))
    expect_identical(found$suggestion[[1L]], 4.7)
  }
})

test_that("all lists every cell, with intervals that cover and p-values that are uniform", {
  new <- patients(500L, seed = 2L)
  cells <- odx_cells(fit, new, all = TRUE)
  expect_identical(nrow(cells), 500L * 7L)
  expect_identical(sum(!is.na(cells$kind)), nrow(odx_cells(fit, new)))
  hct <- cells[cells$feature == "hct", ]
  expect_equal(mean(hct$value >= hct$low & hct$value <= hct$high), 0.95, tolerance = 0.035)
  expect_equal(mean(hct$p_value < 0.5), 0.5, tolerance = 0.2)
})

test_that("a key stands for one value of one patient, whatever the model and the order", {
  table <- labs()
  key_of <- function(rows, ...) odx_cells(fit_quietly(rows, ...))$key[[1L]]
  key <- key_of(table, id = "patient")
  expect_identical(key_of(table[200:30, rev(names(table))], id = "patient", method = "knn"), key)
  expect_identical(key_of(table[200:30, ]), key_of(table))
  model <- fit_quietly(table, id = "patient")
  expect_false(42L %in% odx_cells(model, reviewed = key)$row)
  expect_identical(odx_cells(model, reviewed = character()), odx_cells(model))
  changed <- rbind(
    transform(table[42L, ], potassium = 48), transform(table[42L, ], patient = "other")
  )
  expect_setequal(odx_cells(model, changed, reviewed = key)$row, 1:2)
})

test_that("a value outside its limits comes first, with a suggestion inside them", {
  model <- fit_quietly(labs(), id = "patient", limits = list(potassium = c(1, 10), age = c(0, 89)))
  found <- odx_cells(model)
  expect_identical(sum(found$kind == "limit"), 1L + sum(labs()$age > 89L))
  expect_identical(
    found$reason[[1L]], "potassium is 47, outside its limits of 1 to 10; 4.7 would fit"
  )
})
