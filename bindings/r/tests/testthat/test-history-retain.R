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
  expect_match(notes, "added late results or the outcome to 1", all = FALSE)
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
