for (classifier in c("distance", "bayes", "regression")) {
  test_that(paste(classifier, "proposes an outcome, and declines a wild case"), {
    cases <- fit_quietly(diagnosis ~ ., patients(), id = "patient", classifier = classifier)
    today <- labs(60L, seed = 2L)
    classes <- odx_cbr_classify(cases, today)
    expect_identical(classes$id, today$patient)
    expect_gt(mean(classes$best == patients(60L, seed = 2L)$diagnosis), 0.9)
    expect_identical(classes$status[[42L]], "no_precedent")
    expect_true(is.na(classes$class[[42L]]))
  })
}

test_that("priors may be a table of shares", {
  cases <- fit_quietly(diagnosis ~ age + hgb, patients(), classifier = "bayes")
  priors <- prop.table(table(rep(c("healthy", "diabetes"), c(1L, 999L))))
  expect_true(all(odx_cbr_classify(cases, priors = priors)$best == "diabetes"))
})

test_that("retaining adds a label, and leaves the old model as it was", {
  cases <- fit_quietly(diagnosis ~ ., patients(), id = "patient")
  before <- odx_cbr_classify(cases)
  confirmed <- transform(patients(20L, seed = 2L), diagnosis = "hypoglycaemia", glucose = 2)
  grown <- quietly(odx_cbr_retain(cases, confirmed))
  expect_identical(glance(grown)[c("nobs", "retained")], data.frame(nobs = 220L, retained = 20L))
  expect_identical(
    levels(odx_cbr_classify(grown, rows = 1)$class), c("healthy", "diabetes", "hypoglycaemia")
  )
  expect_identical(odx_cbr_classify(cases), before)
})

test_that("competence matches a hand calculation", {
  line <- data.frame(x = c(0, 1, 2, 3, 4, 10, 20, 21), y = "same")
  cases <- fit_quietly(y ~ x, line, scale = "none", radius = 1)
  expect_identical(
    odx_cbr_competence(cases)$category,
    c("auxiliary", rep("spanning", 3L), "auxiliary", "pivotal", "support", "support")
  )
})

test_that("a pruned model names none of the deleted patients", {
  table <- transform(patients(), patient = factor(patient))
  pruned <- quietly(odx_cbr_prune(fit_quietly(diagnosis ~ ., table, id = "patient"), size = 80))
  deleted <- setdiff(table$patient, odx_score(pruned)$id)
  expect_length(deleted, 120L)
  stored <- serialize(pruned, NULL)
  expect_length(unlist(lapply(deleted, grepRaw, stored, fixed = TRUE)), 0L)
})

test_that("evaluation counts what classification proposed", {
  cases <- fit_quietly(diagnosis ~ ., patients(), id = "patient")
  today <- patients(seed = 2L)
  hits <- table(today$diagnosis[which(predict(cases, today) == today$diagnosis)])
  rates <- quietly(odx_evaluate(cases, today))
  expect_equal(rates$tp[match(names(hits), rates$class)], as.vector(hits))
})

test_that("the truth about outliers is a column or a vector", {
  table <- transform(labs(), wrong = potassium > 40)
  fit <- fit_quietly(~ . - wrong, table)
  by_name <- quietly(odx_evaluate(fit, table, truth = "wrong"))
  expect_identical(quietly(odx_evaluate(fit, table, truth = table$wrong)), by_name)
  expect_true(1L %in% by_name$tp)
})

test_that("the case verbs need an outcome", {
  expect_error(odx_cbr_classify(fit_quietly(labs())), "outcome", class = "odx_error")
})
