id_columns <- list(
  text = sprintf("%03d", 1:200),
  integer = 1000L + 1:200,
  double = 1e10 + 1:200,
  factor = factor(paste0("p", 1:200), paste0("p", 200:1)),
  date = as.Date("2026-01-01") + 1:200,
  time = as.POSIXct("2026-01-01 08:00:07", tz = "Europe/Vienna") + 3601 * 1:200
)
if (requireNamespace("bit64", quietly = TRUE)) {
  id_columns$small_integer64 <- bit64::as.integer64(1:200)
  id_columns$integer64 <- bit64::as.integer64("9007199254740993") + 1:200
}

for (type in names(id_columns)) {
  test_that(paste("ids of type", type, "come back as they went in"), {
    ids <- id_columns[[type]]
    table <- labs()
    table$patient <- ids
    fit <- fit_quietly(table, id = "patient")
    expect_identical(odx_score(fit)$id, ids)
    expect_identical(odx_score(fit, table[5:9, ])$id, ids[5:9])
    expect_identical(odx_score(fit, id = ids[42L])$row, 42L)
    found <- odx_neighbours(fit, rows = 1:3)
    expect_identical(found$neighbour_id, ids[found$neighbour_row])
    expect_identical(odx_influence(hgb ~ hct, table, id = "patient")$id, ids)
  })
}

is_diabetic <- patients()$diagnosis == "diabetes"
outcome_columns <- list(
  text = ifelse(is_diabetic, "yes", "no"),
  factor = factor(ifelse(is_diabetic, "yes", "no"), c("yes", "unknown", "no")),
  ordered = ordered(ifelse(is_diabetic, "high", "low"), c("low", "high")),
  logical = is_diabetic,
  integer = as.integer(is_diabetic),
  double = is_diabetic + 0.5,
  date = as.Date("2026-01-01") + is_diabetic
)

for (type in names(outcome_columns)) {
  test_that(paste("outcomes and effects of type", type, "come back as they went in"), {
    outcomes <- outcome_columns[[type]]
    table <- patients()
    table$diagnosis <- outcomes
    table$course <- rev(outcomes)
    cases <- fit_quietly(table, outcome = "diagnosis", effect = "course")
    classes <- odx_cbr_classify(cases)
    expect_identical(classes$best[0L], outcomes[0L])
    expect_identical(classes$class[0L], outcomes[0L])
    expect_gt(mean(classes$best == outcomes), 0.95)
    expect_identical(quietly(odx_cbr_competence(cases))$outcome, outcomes)
    found <- odx_neighbours(cases, rows = 1:20)
    expect_identical(found$outcome, outcomes[found$neighbour_row])
    expect_identical(found$effect, table$course[found$neighbour_row])
  })
}

test_that("a retained label that the outcome's type cannot hold is not lost", {
  table <- transform(patients(), diagnosis = as.integer(diagnosis))
  cases <- fit_quietly(table, outcome = "diagnosis")
  for (label in list("unclear", 2.5)) {
    grown <- quietly(odx_cbr_retain(cases, transform(patients(1L, seed = 2L), diagnosis = label)))
    expect_identical(quietly(odx_cbr_competence(grown))$outcome[[201L]], label)
  }
})

test_that("a level keeps the blanks that the core drops", {
  table <- patients()
  levels(table$diagnosis) <- c("healthy ", "diabetes\t")
  best <- odx_cbr_classify(fit_quietly(table, outcome = "diagnosis"))$best
  expect_gt(mean(best == table$diagnosis), 0.95)
})

test_that("the text of a long result acts as any character vector does", {
  table <- labs(3000L)
  table$patient[2:3] <- c(NA, "Gr\u00f6\u00dfe")
  fit <- fit_quietly(table, id = "patient")
  ids <- function() odx_score(fit)$id
  expect_identical(ids()[c(3L, 2L, 3000L)], table$patient[c(3L, 2L, 3000L)])
  expect_identical(order(ids(), method = "radix"), order(table$patient, method = "radix"))
  expect_identical(unserialize(serialize(ids(), NULL)), table$patient)
  original <- ids()
  changed <- original
  changed[[1L]] <- "other"
  expect_identical(changed, replace(table$patient, 1L, "other"))
  expect_identical(original, table$patient)

  skip_if_not_installed("data.table")
  scores <- data.table::setDT(odx_score(fit))
  data.table::setorderv(scores, "row", order = -1L)
  expect_identical(scores$id, rev(table$patient))
})
