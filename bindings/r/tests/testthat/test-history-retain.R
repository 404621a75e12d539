staged <- function(lines) {
  lines$stage <- ifelse(lines$patient > "P1-0030", "early", "late")
  lines
}

stored_stages <- function(fit, rows) as.character(quietly(odx_cbr_competence(fit))$outcome[rows])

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
