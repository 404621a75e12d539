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
  lines <- staged(as_lines(visits(60L)))
  fit <- fit_lines(lines, outcome = "stage")
  again <- lines[lines$patient == "P1-0001", ]
  again$stage[again$date == again$date[1L]] <- "early"
  notes <- capture_messages(odx_cbr_retain(fit, again, correct = TRUE))
  expect_match(notes, "corrected the outcome of 1; skipped 7 already there", all = FALSE)
  expect_error(quietly(odx_cbr_retain(fit, transform(again, patient = ""))), "no \"patient\"")
  expect_error(quietly(odx_cbr_retain(fit, transform(again, date = NA))), "no \"date\"")
})

test_that("a stored visit gains its late results and its confirmed outcome", {
  lines <- staged(as_lines(visits(60L)))
  own <- which(lines$patient == "P1-0001" & lines$date == lines$date[1L])
  early <- lines[-own[1:2], ]
  is_own <- early$patient == "P1-0001" & early$date == lines$date[1L]
  early$stage[is_own] <- NA
  fit <- fit_lines(early, outcome = "stage")
  notes <- capture_messages(grown <- odx_cbr_retain(fit, lines[own, ]))
  expect_match(notes, "added late results or other missing cells to 1", all = FALSE)
  cells <- odx_cells(grown, all = TRUE)
  expect_identical(cells$value[order(cells$row)], c(early$value, lines$value[own[1:2]]))
  expect_identical(unique(stored_stages(grown, c(which(is_own), nrow(lines)))), "late")
  expect_message(odx_cbr_retain(grown, lines[own, ]), "skipped 1 already there")
})

test_that("another outcome or other results for a stored visit are left out, with a note", {
  lines <- staged(as_lines(visits(60L)))
  own <- which(lines$patient == "P1-0001" & lines$date == lines$date[1L])
  fit <- fit_lines(lines, outcome = "stage")
  disputed <- transform(lines[own, ], stage = "early")
  evening <- transform(disputed, date = paste(date, "18:00"), value = 1.05 * value)
  notes <- capture_messages(same <- odx_cbr_retain(fit, disputed))
  expect_match(notes, "1 visit that the case base has with another outcome", all = FALSE)
  notes <- capture_messages(same <- odx_cbr_retain(same, evening, correct = TRUE))
  expect_match(notes, "1 visit with the patient and time of a stored one", all = FALSE)
  expect_identical(unique(stored_stages(same, own)), "late")
  expect_identical(nrow(odx_score(same)), nrow(lines))
})

test_that("a correction needs the time, and a case with no id is named", {
  table <- transform(visits(60L), stage = ifelse(hgb > 14, "early", "late"))
  fit <- fit_visits(table, outcome = "stage")
  expect_error(odx_cbr_retain(fit, table[1L, -2L], correct = TRUE), "have no \"date\"")
  notes <- capture_messages(odx_cbr_retain(fit, table[1L, -1L]))
  expect_match(notes, "Retained with no \"patient\": 1 case", all = FALSE)
})

first_visit <- function(lines) which(lines$patient == "P1-0001" & lines$date == lines$date[1L])

test_that("a late result needs no outcome if its visit has one", {
  lines <- staged(as_lines(visits(60L)))
  late <- first_visit(lines)[1L]
  fit <- fit_lines(lines[-late, ], outcome = "stage")
  grown <- quietly(odx_cbr_retain(fit, transform(lines[late, ], stage = NA)))
  expect_identical(stored_stages(grown, nrow(lines)), "late")
})

test_that("a stored visit gains the cells that it lacked, and keeps those that it has", {
  lines <- staged(as_lines(visits(60L)))
  lines$age <- 30 + as.numeric(substring(lines$patient, 4L)) %% 17
  lines$course <- "home"
  own <- first_visit(lines)
  gappy <- lines
  gappy[own, c("age", "course")] <- NA
  fit_of <- function(table) fit_lines(table, outcome = "stage", effect = "course")
  grown <- quietly(odx_cbr_retain(fit_of(gappy), lines[own, ]))
  expect_message(odx_cbr_retain(grown, lines[own, ]), "skipped 1 already there")
  expect_identical(glance(grown)$retained, 1L)
  for (other in list(transform(lines[own, ], age = 40), transform(lines[own, ], course = "ward"))) {
    notes <- capture_messages(odx_cbr_retain(grown, other))
    expect_match(notes, "but with other values", all = FALSE)
  }
})

test_that("a result of a test that the fit did not have is said to be unused", {
  lines <- staged(as_lines(visits(60L)))
  novel <- transform(lines[1L, ], test = "ferritin")
  notes <- capture_messages(odx_cbr_retain(fit_lines(lines, outcome = "stage"), novel))
  expect_match(notes, "Not used: the results of 1 line", all = FALSE)
})

test_that("a case base whose outcomes were corrected is overwritten only on request", {
  lines <- staged(as_lines(visits(60L)))
  fit <- fit_lines(lines, outcome = "stage")
  mended <- transform(lines[first_visit(lines), ], stage = "early")
  connection <- local_database()
  odx_save(quietly(odx_cbr_retain(fit, mended, correct = TRUE)), connection, "cases")
  expect_error(odx_save(fit, connection, "cases"), "1 retained case")
})

test_that("cases whose ids or times no longer match are not stored twice", {
  table <- transform(visits(60L), stage = ifelse(hgb > 14, "early", "late"))
  fit <- fit_visits(table, outcome = "stage")
  retain <- function(...) quietly(odx_cbr_retain(fit, transform(table, ...)))
  expect_error(retain(patient = sub("-0+", "-", patient)), "leading zeros")
  expect_error(retain(date = date - 1L), "24 h earlier")
})

test_that("a long case base says once that it is a sample, until it holds the whole table", {
  lines <- staged(as_lines(visits(60L)))
  most <- lines[lines$patient > "P1-0010", ]
  fit <- fit_lines(most, outcome = "stage", sampled_from = nrow(lines))
  samples <- function(call) sum(grepl("the fit's sample", capture_messages(call)))
  expect_identical(c(samples(odx_cbr_classify(fit)), samples(odx_evaluate(fit))), c(1L, 1L))
  expect_identical(samples(odx_score(quietly(odx_cbr_retain(fit, lines)))), 0L)
})

test_that("a late result is added to a stored visit that has no outcome yet", {
  lines <- staged(as_lines(visits(60L)))
  own <- first_visit(lines)
  lines$stage[own] <- NA
  fit <- fit_lines(lines[-own[1L], ], outcome = "stage")
  grown <- quietly(odx_cbr_retain(fit, lines[own[1L], ]))
  cells <- odx_cells(grown, all = TRUE)
  expect_identical(cells$value[cells$row == nrow(lines)], lines$value[own[1L]])
})

test_that("one of a test's two stored results is a repeat, and another in its place is named", {
  lines <- staged(as_lines(visits(60L)))
  fit <- fit_lines(rbind(lines, transform(lines[1L, ], value = value + 1)), outcome = "stage")
  expect_message(odx_cbr_retain(fit, lines[1L, ]), "skipped 1 already there")
  other <- transform(lines[2:1, ], value = value + c(0, 2))
  expect_match(capture_messages(odx_cbr_retain(fit, other)), "first at row 2", all = FALSE)
})

test_that("computed values, times and outcomes that come back from a file are repeats", {
  table <- transform(visits(60L), date = as.numeric(date) / 365.25, weight = weight / 2.2046)
  lines <- as_lines(table)
  table$los <- table$hgb / 7
  lines$los <- table$los
  file <- withr::local_tempfile()
  for (given in list(table, lines)) {
    fit <- (if (is.null(given$test)) fit_visits else fit_lines)(given, outcome = "los")
    utils::write.csv(given, file, row.names = FALSE)
    notes <- capture_messages(odx_cbr_retain(fit, utils::read.csv(file)))
    expect_match(notes, "Retained 0 .*; skipped 480 already there", all = FALSE)
  }
})

test_that("a long case base names a new outcome", {
  lines <- staged(as_lines(visits(60L)))
  cured <- transform(lines[first_visit(lines), ], date = date + 365L, stage = "cured")
  notes <- capture_messages(odx_cbr_retain(fit_lines(lines, outcome = "stage"), cured))
  expect_match(notes, "New outcomes: \"cured\"", all = FALSE)
})

test_that("a case base of first visits tells later visits apart by their dates", {
  lines <- staged(as_lines(visits(60L)))
  lines$birth_date <- as.Date("1960-01-01") + 97L * as.integer(substring(lines$patient, 4L))
  is_first <- lines$date == lines$date[1L]
  for (spread in 0:1) {
    lines$date <- lines$date + spread * as.integer(substring(lines$patient, 4L))
    fit <- fit_quietly(lines[is_first, ], outcome = "stage")
    notes <- capture_messages(odx_cbr_retain(fit, lines[!is_first, ]))
    expect_match(notes, "Retained 420 visits", all = FALSE)
  }
})

test_that("cases whose times have lost their seconds or hours are not stored twice", {
  for (shape in list(identity, as_lines)) {
    table <- staged(shape(visits(60L)))
    at <- function(clock) transform(table, date = paste0(date, clock))
    fit <- fit_visits(at(" 08:10:17"), outcome = "stage")
    for (clock in c(" 08:10", "")) {
      expect_error(quietly(odx_cbr_retain(fit, at(clock))), "fewer digits of the time")
    }
  }
})

test_that("one id that R wrote as 1e+05 does not become a new patient", {
  table <- staged(visits(300L))
  table$patient <- 99700L + as.integer(substring(table$patient, 4L))
  fit <- fit_visits(table, outcome = "stage")
  as_text <- transform(table, patient = as.character(as.numeric(patient)))
  expect_error(quietly(odx_cbr_retain(fit, as_text)), "1e+05", fixed = TRUE)
})
