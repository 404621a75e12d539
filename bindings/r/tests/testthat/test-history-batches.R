test_that("dates are refused where the model's times are plain numbers", {
  table <- visits()
  fit <- fit_visits(transform(table, date = as.numeric(date - min(date))))
  for (dates in list(table$date, format(table$date), format(table$date, "%d/%m/%Y"))) {
    expect_error(
      odx_score(fit, transform(table, date = dates)), "row 1 of \"date\" is a date",
      class = "odx_error_data"
    )
  }
})

test_that("visit numbers are refused where the model's times are dates", {
  fit <- fit_visits(visits())
  expect_error(odx_score(fit, transform(visits(), date = 7L)), "is a plain number")
  days <- transform(visits(), date = as.numeric(date))
  expect_identical(odx_score(fit, days)$score, odx_score(fit, visits())$score)
})

test_that("rows without the id are judged alone, and the check says so", {
  fit <- fit_visits(visits())
  new <- transform(visits(seed = 2L), potassium = replace(potassium, 1100L, 44))
  scores <- quietly(odx_score(fit, new[-1L]))
  alone <- odx_score(fit_visits(visits(), history = "none"), new[-1L])
  expect_identical(scores[c("score", "reason")], alone[c("score", "reason")])
  expect_identical(odx_check(fit, new[-1L])$name, "patient")
  expect_identical(odx_check(fit, transform(new, date = NA))$name, "date")
})

test_that("the check reports ids that are mostly blank", {
  new <- visits(seed = 2L)
  new$patient[-(1:80)] <- ""
  problems <- odx_check(fit_visits(visits()), new)
  expect_identical(c(problems$name, problems$problem), c("patient", "missing"))
})

test_that("days that are counted from another origin are refused", {
  fit <- fit_visits(visits())
  for (origin in c("1899-12-30", "1960-01-01")) {
    new <- transform(visits(), date = as.numeric(date - as.Date(origin)))
    expect_error(odx_score(fit, new), "is a plain number")
  }
})

test_that("a visit is known for the model's own, whatever its hour and zone", {
  table <- visits()
  fit <- fit_visits(table, history = "past")
  hours <- paste(table$date, "15:30")
  for (dates in list(
    as.POSIXct(format(table$date), "America/New_York"), hours,
    as.POSIXct(format(table$date), "Europe/Berlin"), as.POSIXct(hours, "America/Los_Angeles")
  )) {
    expect_identical(odx_score(fit, transform(table, date = dates))$score, odx_score(fit)$score)
  }
})

test_that("a later visit with the same values is retained, and corrects nothing", {
  table <- transform(visits(60L), stage = ifelse(hgb > 14, "early", "late"))
  fit <- fit_visits(table, outcome = "stage")
  later <- transform(table[1:2, ], date = date + 365L, stage = c(stage[1L], "cured"))
  for (correct in c(FALSE, TRUE)) {
    grown <- quietly(odx_cbr_retain(fit, later, correct = correct))
    expect_identical(odx_score(grown)$time, c(table$date, later$date))
  }
})

test_that("a long case base counts true corrections, and refuses a line with no visit", {
  lines <- transform(as_lines(visits(60L)), stage = ifelse(patient > "P1-0030", "early", "late"))
  fit <- fit_lines(lines, outcome = "stage")
  again <- lines[lines$patient == "P1-0001", ]
  again$stage[again$date == again$date[1L]] <- "early"
  notes <- capture_messages(odx_cbr_retain(fit, again, correct = TRUE))
  expect_match(notes, "corrected the outcome of 1; skipped 7 already there", all = FALSE)
  expect_error(quietly(odx_cbr_retain(fit, transform(again, patient = ""))), "no \"patient\"")
  expect_error(quietly(odx_cbr_retain(fit, transform(again, date = NA))), "no \"date\"")
})

test_that("by does not pool the tests of a long table", {
  lines <- transform(as_lines(visits(60L)), site = ifelse(patient > "P1-0030", "north", "south"))
  expect_error(fit_visits(lines, by = "site"), "would pool the tests", class = "odx_error_option")
  expect_identical(nrow(odx_score(fit_visits(lines, by = "test"))), nrow(lines))
  expect_identical(nrow(odx_score(fit_visits(lines, by = c("site", "test")))), nrow(lines))
})
