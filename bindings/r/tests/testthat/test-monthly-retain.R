retain_notes <- function(...) paste(capture_messages(odx_cbr_retain(...)), collapse = "")

test_that("a case base of first visits knows its patients when they come back", {
  table <- visits(200L, 4L)
  table$stage <- rep(withr::with_seed(1L, sample(c("a", "b"), 200L, TRUE)), each = 4L)
  is_first <- !duplicated(table$patient)
  for (name in c("patient", "id")) {
    names(table)[1L] <- name
    fit <- fit_quietly(table[is_first, ], outcome = "stage")
    grown <- quietly(odx_cbr_retain(fit, table[!is_first, ]))
    # The outcome is a coin's toss, which only a patient's own visits could tell.
    found <- quietly(odx_cbr_classify(grown))
    expect_lt(mean(found$best == c(table$stage[is_first], table$stage[!is_first])), 0.65)
  }
})

test_that("new patients and later visits with the values of stored cases are retained", {
  table <- withr::with_seed(1L, data.frame(
    patient = paste0("P", 1:200), date = as.Date("2024-01-01") + 0:199 %% 28L,
    pain = sample(0:3, 200L, TRUE), sex = c("f", "m"), stage = sample(c("a", "b"), 200L, TRUE)
  ))
  fit <- fit_quietly(table, outcome = "stage")
  expect_match(retain_notes(fit, transform(table, patient = paste0("Q", 1:200))), "Retained 200")
  expect_match(retain_notes(fit, transform(table, date = date + 31L)), "Retained 200")
  expect_match(retain_notes(fit, table[-2L]), "skipped 200 already")
})

test_that("local days in place of times are refused in any zone", {
  for (zone in c("Europe/Berlin", "America/New_York", "Asia/Kolkata")) {
    days <- staged(visits(60L))
    timed <- days
    timed$date <- as.POSIXct(format(days$date), zone) + 30000 + 7 * seq_len(nrow(days))
    expect_error(retain_notes(fit_visits(timed, outcome = "stage"), days), "digits of the time")
  }
})

test_that("a few cases that come again without their seconds are repeats", {
  for (shape in list(identity, as_lines)) {
    table <- staged(shape(visits(60L)))
    fit <- fit_visits(transform(table, date = paste(date, "08:10:17")), outcome = "stage")
    again <- transform(table[1:3, ], date = paste(date, "08:10"))
    expect_match(retain_notes(fit, again), "skipped 3 already")
  }
})

test_that("a row with late results takes the place of its earlier version", {
  table <- staged(visits(60L))
  early <- table
  early$hgb[c(2L, 5L)] <- NA
  fit <- fit_visits(early, outcome = "stage")
  expect_match(retain_notes(fit, table[1:9, ]), "late results to 2; skipped 7")
  grown <- quietly(odx_cbr_retain(fit, table[1:9, ]))
  cells <- odx_cells(grown, all = TRUE)
  hgb <- cells[cells$feature == "hgb", ]
  expect_identical(hgb$value[order(hgb$row)], table$hgb)
  expect_match(retain_notes(grown, early), "Retained 0 cases; skipped 480")
  revised <- transform(table[2L, ], stage = "early")
  corrected <- quietly(odx_cbr_retain(fit, revised, correct = TRUE))
  expected <- c(replace(table$stage, 2L, "early"), NA)
  expect_identical(stored_stages(corrected, seq_len(481L)), expected)
})

test_that("a code for missing neither replaces a real outcome nor keeps one out", {
  for (shape in list(identity, as_lines)) {
    table <- shape(visits(60L))
    table$los <- round(visits(60L)$weight / 7, 2L)
    is_coded <- table$date == table$date[1L] & table$patient <= "P1-0030"
    coded <- transform(table, los = ifelse(is_coded, 999, los))
    expect_error(retain_notes(fit_visits(table, outcome = "los"), coded, correct = TRUE), "999")
    fit <- fit_visits(coded, outcome = "los")
    expect_match(odx_columns(fit)$note, "a measurement", all = FALSE)
    expect_no_match(retain_notes(fit, table), "another outcome")
    grown <- quietly(odx_cbr_retain(fit, table))
    expect_no_match(retain_notes(grown, coded, correct = TRUE), "Replaced|corrected")
  }
})
