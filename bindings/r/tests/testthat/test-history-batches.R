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

test_that("by does not pool the tests of a long table", {
  lines <- transform(as_lines(visits(60L)), site = ifelse(patient > "P1-0030", "north", "south"))
  expect_error(fit_visits(lines, by = "site"), "would pool the tests", class = "odx_error_option")
  expect_identical(nrow(odx_score(fit_visits(lines, by = "test"))), nrow(lines))
  expect_identical(nrow(odx_score(fit_visits(lines, by = c("site", "test")))), nrow(lines))
})

test_that("a clock's reading is in the zone of the training rows", {
  table <- visits()
  for (zone in c("America/New_York", "Asia/Kolkata")) {
    for (hour in c("", " 08:30", "T23:30:15", " 23:30:15.000")) {
      readings <- paste0(table$date, hour)
      fit <- fit_visits(transform(table, date = as.POSIXct(chartr("T", " ", readings), zone)))
      ways <- list(readings, factor(readings), chartr("-", "/", readings))
      if (hour == "") ways <- c(ways, list(table$date))
      for (dates in ways) {
        scores <- odx_score(fit, transform(table, date = dates))
        expect_identical(scores[c("time", "score")], odx_score(fit)[c("time", "score")])
      }
    }
  }
  odd <- transform(table[1:3, ], date = c("2024-13-45", NA, "2024-06-01T10:00:00Z"))
  expect_identical(as.double(quietly(odx_score(fit, odd))$time), c(NA, NA, 1717236000))
  expect_identical(nrow(odx_score(fit, table[0L, ])), 0L)
})

test_that("the check names a change of time zone, and passes the next hour's rows", {
  at <- function(table, hour) transform(table, date = paste(date, hour))
  for (shape in list(identity, as_lines)) {
    table <- shape(visits())
    fit <- fit_visits(at(table, "08:00"))
    problems <- odx_check(fit, at(table, "13:30"))
    expect_identical(c(problems$name, problems$problem), c("date", "unmatched"))
    expect_match(problems$detail, "5.5 h later")
    expect_identical(nrow(odx_check(fit, at(table, "08:00"))), 0L)
    others <- transform(shape(visits(seed = 2L)), patient = table$patient, date = table$date)
    expect_identical(nrow(odx_check(fit, at(others, "09:00"))), 0L)
  }
})

test_that("the check names ids that have lost their case or their zeros", {
  table <- visits()
  problem_of <- function(before, now) {
    fit <- fit_visits(transform(table, patient = before))
    odx_check(fit, transform(table, patient = now, date = date + 365L))$problem
  }
  digits <- substring(table$patient, 4L)
  expect_identical(problem_of(table$patient, tolower(table$patient)), "unmatched")
  expect_identical(problem_of(digits, as.numeric(digits)), "unmatched")
  expect_identical(problem_of(as.numeric(digits), digits), "unmatched")
  expect_identical(problem_of(digits, paste0(digits, "7000")), character())
  # Here case tells patients apart.
  pairs <- paste0(c("ab", "Ab")[as.numeric(digits) %% 2 + 1], as.numeric(digits) %/% 2)
  expect_identical(problem_of(pairs, toupper(pairs)), character())
})

test_that("the check names days that have moved by one", {
  table <- visits()
  problems <- odx_check(fit_visits(table), transform(table, date = date - 1L))
  expect_match(problems$detail, "24 h earlier")
})

test_that("a batch shows its own order of day and month, which must not be against the fit's", {
  table <- visits()
  written <- function(form) transform(table, date = format(date, form))
  fit <- fit_visits(table)
  for (form in c("%d/%m/%Y", "%m/%d/%Y")) {
    expect_identical(odx_score(fit, written(form))$time, table$date)
  }
  day_first <- fit_visits(written("%d/%m/%Y"))
  expect_identical(odx_score(day_first, written("%d/%m/%Y"))$time, table$date)
  expect_error(odx_score(day_first, written("%m/%d/%Y")), "the other way round")
  expect_error(odx_score(fit, transform(table, date = "01/02/2024")), "the day or the month first")
})

test_that("the check passes hourly values that stay as they are", {
  firsts <- visits()[!duplicated(visits()$patient), ]
  hourly <- function(hours) {
    at <- function(hour) transform(firsts, date = sprintf("%s %02d:00", date, hour))
    do.call(rbind, lapply(hours, at))
  }
  expect_false("unmatched" %in% odx_check(fit_visits(hourly(1:6)), hourly(7:9))$problem)
})

test_that("a time in digits alone is a date, a count near the model's dates, or an error", {
  table <- visits()
  fit <- fit_visits(table)
  times_of <- function(dates) quietly(odx_score(fit, transform(table, date = dates)))$time
  expect_identical(times_of(as.numeric(format(table$date + 4000L, "%Y%m%d"))), table$date + 4000L)
  expect_identical(times_of(86400000 * as.numeric(table$date)), table$date)
  for (form in c("%Y%m%d0800", "%Y%m%d080000")) {
    expect_error(times_of(format(table$date, form)), "is a plain number")
  }
})
