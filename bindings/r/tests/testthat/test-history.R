test_that("a weight that is ordinary for others is flagged by the patient's own", {
  table <- visits()
  table$weight[1:8] <- c(97.5, 98.1, 97.8, 64.4, 98.1, 97.9, 98.3, 97.6)
  scores <- odx_score(fit_visits(table))
  expect_identical(which(scores$outlier[1:8]), 4L)
  expect_match(
    scores$reason[4L], "^weight is 64.4; this patient had 97.8 and 98.1 one week either side"
  )
  expect_false(odx_score(fit_visits(table, history = "none"))$outlier[4L])
})

test_that("a child who shrinks is flagged, with the heights on either side", {
  table <- children()
  table$height[6L] <- table$height[5L] - 4
  found <- odx_cells(fit_quietly(table, id = "id", time = "age"))
  expect_identical(found$row[1L], 6L)
  expect_false(any(c(5L, 7L) %in% found$row))
  expect_match(found$reason[1L], paste("this patient had", table$height[5L], "at age 7"))
  expect_lt(abs(found$expected[1L] - children()$height[6L]), 1.5)
})

test_that("a height that was carried forward and a row that was entered twice are listed", {
  table <- children()
  table$height[16L] <- table$height[15L]
  found <- odx_cells(fit_quietly(rbind(table, table[33L, ]), id = "id", time = "age"))
  expect_identical(found$row[found$kind == "carried_forward"], 16L)
  expect_identical(found$row[found$kind == "duplicate"], 401L)

  once <- visits(each = 1L)
  fit <- fit_visits(rbind(once, once[7L, ]))
  expect_identical(subset(odx_cells(fit), kind == "duplicate")$row, 151L)
  expect_false(odx_score(fit)$outlier[151L])
})

test_that("a lasting change is no error at later visits", {
  new <- visits(1L, 12L, seed = 2L)
  new$weight[7:12] <- round(new$weight[7:12] * 0.8, 1L)
  expect_false(any(odx_score(fit_visits(visits()), new)$outlier[-(6:7)]))
  flagged <- odx_score(fit_visits(visits(), history = "past"), new)$outlier
  expect_true(flagged[7L])
  expect_false(any(flagged[c(1:6, 9:12)]))
})

test_that("with history = past, later rows change nothing", {
  fit <- fit_visits(visits(), history = "past")
  new <- visits(1L, seed = 2L)
  expect_identical(odx_score(fit, new)$score[1:4], odx_score(fit, new[1:4, ])$score)
  expect_error(fit_quietly(visits()[-(1:2)], history = "past"), "to tell what came before")
})

test_that("a first visit is judged as it is without history", {
  new <- visits(50L, 1L, seed = 2L)
  expect_identical(
    odx_score(fit_visits(visits()), new)$score,
    odx_score(fit_visits(visits(), history = "none"), new)$score
  )
})

test_that("with no time, the other rows give the patient's level", {
  table <- visits()[-2L]
  table$weight[1:8] <- c(97.5, 98.1, 97.8, 64.4, 98.1, 97.9, 98.3, 97.6)
  scores <- odx_score(fit_quietly(table, id = "patient"))
  expect_identical(which(scores$outlier[1:8]), 4L)
  expect_match(scores$reason[4L], "this patient also had 9")
})

test_that("categories and limits are still judged in a row that has a history", {
  table <- visits()
  table$ward <- "general"
  table$ward[table$patient > "P1-0075"] <- "cardiac"
  fit <- fit_visits(table, limits = list(potassium = c(2, 6)))
  new <- transform(visits(1L, seed = 2L), ward = "general")
  new$ward[3L] <- "gneral"
  new$potassium[5L] <- 6.1
  found <- odx_cells(fit, new)
  expect_identical(found$feature[match(c(3L, 5L), found$row)], c("ward", "potassium"))
  expect_identical(found$kind[found$row == 5L], "limit")
})

test_that("the model's rows are history, but a row's stored copy is not", {
  table <- visits()
  table$weight[4L] <- round(table$weight[4L] * 0.8, 1L)
  fit <- fit_visits(table)
  expect_equal(odx_score(fit, table[4L, ])$score, odx_score(fit)$score[4L])
  later <- transform(table[8L, ], date = date + 7L, weight = table$weight[4L])
  expect_true(odx_score(fit, later)$outlier)
  expect_false(odx_score(fit, transform(later, patient = "new"))$outlier)
})

test_that("another patient's visit has a small p_same_patient and a note", {
  new <- visits(2L, seed = 2L)
  new[4L, -(1:2)] <- list(58.2, 11.9, 35.6, 3.9, 1.62)
  scores <- odx_score(fit_visits(visits()), new)
  expect_lt(scores$p_same_patient[4L], 0.005)
  expect_identical(grep("may be another patient's", scores$note), 4L)
})

test_that("a long table and its wide form give the same cells", {
  table <- visits()
  table$potassium[20L] <- 10 * table$potassium[20L]
  table$hct[45L] <- table$hct[45L] + 7
  table[90L, c("weight", "hgb")] <- table[90L, c("hgb", "weight")]
  wide <- odx_cells(fit_visits(table), all = TRUE)
  long <- odx_cells(fit_lines(as_lines(table)), all = TRUE)
  expect_setequal(long$key, wide$key)
  figures <- c("expected", "low", "high", "p_value")
  expect_equal(long[match(wide$key, long$key), figures], wide[figures], ignore_attr = TRUE)
  words <- c("feature", "kind", "suggestion", "reason")
  expect_equal(long[1:4, words], wide[1:4, words], ignore_attr = TRUE)
  expect_setequal(wide$kind[1:4], c("decimal", "conflict", "swapped"))
  expect_match(subset(long, feature == "hct")$reason[1L], "but hgb [0-9.]+ suggests")
})

test_that("row order, parting by patient and choosing rows change nothing", {
  withr::local_seed(1L)
  for (shape in list(list(identity, fit_visits), list(as_lines, fit_lines))) {
    past <- shape[[1L]](visits())
    new <- shape[[1L]](visits(10L, seed = 2L))
    fit <- shape[[2L]](past)
    figures <- function(...) unname(as.matrix(odx_score(...)[c("score", "p_same_patient")]))
    whole <- figures(fit, new)
    shuffle <- sample(nrow(new))
    expect_identical(figures(fit, new[shuffle, ]), whole[shuffle, ])
    expect_equal(figures(shape[[2L]](past[sample(nrow(past)), ]), new), whole)
    is_one <- new$patient == new$patient[20L]
    expect_identical(figures(fit, new[is_one, ]), whole[is_one, ])
    expect_identical(figures(fit, new, rows = c(30L, 3L)), whole[c(30L, 3L), ])
    expect_identical(figures(unserialize(serialize(fit, NULL)), new, threads = 1L), whole)
  }
})

test_that("clean new patients are flagged at about alpha, early and late", {
  for (history in c("all", "past")) {
    fit <- fit_lines(as_lines(visits(200L, 50L)), alpha = 0.01, history = history)
    new <- as_lines(visits(600L, 50L, seed = 2L))
    rates <- tapply(odx_score(fit, new)$outlier, new$date, mean)[c(1L, 2L, 50L)]
    expect_true(all(rates > 0.004 & rates < 0.02), label = toString(rates))
  }
})

test_that("tenfold errors are found in lines with no patient or time", {
  lines <- as_lines(visits(1000L, 1L))[c("test", "value")]
  wrong <- seq(1L, 5000L, 170L)
  truth <- lines$value[wrong]
  lines$value[wrong] <- 10 * truth
  fit <- fit_quietly(lines, names_from = "test", values_from = "value")
  scores <- odx_score(fit)
  expect_true(all(scores$outlier[wrong]))
  expect_lt(sum(scores$outlier[-wrong]), 15L)
  expect_identical(scores$feature, lines$test)
  expected <- odx_explain(fit, rows = wrong)$expected
  expect_true(all(expected > truth / 3 & expected < truth * 3))
})

test_that("a line with no result, or of a rare or new test, is not judged", {
  lines <- as_lines(visits())
  lines$test[1:3] <- "zinc"
  lines$value[4L] <- NA
  fit <- fit_lines(lines)
  expect_identical(which(odx_score(fit)$status == "insufficient_data"), 1:4)
  new <- odx_score(fit, transform(lines[5L, ], test = "copper"))
  expect_identical(c(new$status, new$feature), c("insufficient_data", "copper"))
  expect_match(new$note, "too few results")
})

test_that("a test in two units is never pooled, and findings carry the unit and time", {
  lines <- transform(as_lines(visits()), unit = ifelse(test == "weight", "kg", NA))
  is_pounds <- lines$test == "weight" & lines$patient > "P1-0100"
  lines$value[is_pounds] <- round(lines$value[is_pounds] * 2.2046, 1L)
  lines$unit[is_pounds] <- "lb"
  lines$value[3L] <- 10 * lines$value[3L]
  expect_message(
    fit <- odx_fit(
      lines,
      id = "patient", time = "date", names_from = "test", values_from = "value", units_from = "unit"
    ),
    'more than one unit.*"weight"'
  )
  expect_lt(sum(odx_score(fit)$outlier[is_pounds]), 4L)
  top <- odx_cells(fit)[1L, ]
  expect_identical(c(top$feature, top$unit), c("weight", "kg"))
  expect_equal(top$suggestion, top$value / 10, tolerance = 0.02)
  expect_identical(top$time, lines$date[3L])
})

test_that("words are results where a test has them, and a limit in text is a number", {
  table <- visits()
  table$culture <- ifelse(table$patient > "P1-0130", "POS", "NEG")
  table$culture[2L] <- "NGE"
  table$creatinine[9L] <- "haemolysed"
  table$potassium[17L] <- "<0.5"
  fit <- fit_lines(as_lines(table))
  found <- odx_cells(fit)
  word <- found[found$feature == "culture", ]
  expect_identical(c(word$category[1L], word$expected_category[1L]), c("NGE", "NEG"))
  expect_true(0.5 %in% found$value)
  expect_identical(sum(odx_score(fit)$status == "insufficient_data"), 1L)
})

test_that("a test that hardly varies raises no alarm, and equal replicates are no duplicates", {
  lines <- as_lines(transform(visits(), hgb = replace(0 * hgb, 9L, 1)))
  expect_identical(which(odx_score(fit_lines(lines))$outlier[lines$test == "hgb"]), 9L)
  replicates <- transform(as_lines(visits()), date = date[1L])
  expect_false("duplicate" %in% odx_cells(fit_lines(replicates))$kind)
})

test_that("limits name the tests of a long table", {
  lines <- as_lines(visits())
  fit <- fit_lines(lines, limits = list(potassium = c(2, 5.6)))
  new <- data.frame(patient = "a", date = lines$date[1L], test = "potassium", value = c(5.5, 5.7))
  expect_identical(odx_score(fit, new)$p_value == 0, c(FALSE, TRUE))
  expect_identical(subset(odx_cells(fit, new), value == 5.7)$kind, "limit")
  expect_error(fit_lines(lines, limits = list(sodium = c(100, 180))), "sodium")
})

test_that("the classic methods use no history, and refuse a long table", {
  expect_null(odx_score(fit_visits(visits(), method = "knn"))$p_same_patient)
  expect_error(fit_lines(as_lines(visits()), method = "knn"), "compares whole rows")
})

test_that("a gross error is flagged at each visit that it lasts, and the others are not", {
  for (wrong in list(1:8, 3:8, 2:8, 4:6)) {
    for (slip in list(list("weight", 10), list("creatinine", 88.4))) {
      table <- visits(60L)
      test <- slip[[1L]]
      table[[test]][wrong] <- table[[test]][wrong] * slip[[2L]]
      scores <- odx_score(fit_visits(table))[1:8, ]
      expect_identical(which(scores$outlier), wrong)
      expect_identical(unique(scores$feature[wrong]), test)
      lines <- as_lines(table)
      own <- which(lines$test == test)[1:8]
      expect_identical(which(odx_score(fit_lines(lines))$outlier[own]), wrong)
    }
  }
})

test_that("a tenth of a long table's patients in another unit do not pass for its tail", {
  lines <- as_lines(visits(60L))
  wrong <- which(lines$test == "creatinine")[1:48]
  lines$value[wrong] <- lines$value[wrong] * 88.4
  expect_true(all(odx_score(fit_lines(lines))$outlier[wrong]))
})

test_that("new patients whose results are all in another unit are flagged at every visit", {
  new <- visits(20L, seed = 2L)
  new$creatinine <- new$creatinine * 88.4
  lines <- as_lines(new)
  for (history in c("all", "past")) {
    expect_true(all(quietly(odx_score(fit_visits(visits(), history = history), new))$outlier))
    scores <- quietly(odx_score(fit_lines(as_lines(visits()), history = history), lines))
    expect_true(all(scores$outlier[lines$test == "creatinine"]))
  }
})

test_that("a pile of a code in one test is flagged and noted, in runs or at random", {
  clean <- as_lines(visits(60L))
  potassium <- which(clean$test == "potassium")
  scattered <- withr::with_seed(1L, sample(potassium, 60L))
  for (coded in list(potassium[1:48], potassium[seq(1L, 240L, by = 5L)], scattered)) {
    lines <- clean
    lines$value[coded] <- 999
    flagged <- odx_score(fit_lines(lines))$outlier
    expect_true(all(flagged[coded]))
    expect_lt(sum(flagged[-coded]), 10L)
  }
  expect_match(capture_messages(odx_fit(lines)), "potassium. has 60 values of 999", all = FALSE)
})

test_that("a long table's other columns are said to be unchecked", {
  lines <- as_lines(visits(60L))
  lines$age <- rep(withr::with_seed(1L, sample(20:85, 60L)), each = 8L)
  expect_match(capture_messages(odx_fit(lines)), "Not checked.*age.*one row a visit", all = FALSE)
  columns <- odx_columns(fit_lines(lines))
  expect_identical(columns$name[grepl("is not checked", columns$note, fixed = TRUE)], "age")
})

test_that("a few infants among adults are no lasting error, as their age accounts for them", {
  table <- visits(100L)
  age <- withr::with_seed(1L, c(stats::runif(10L, 1, 3), stats::runif(90L, 20, 85)))
  table$age <- rep(round(age, 1L), each = 8L)
  table$weight[1:80] <- round(table$weight[1:80] / 6, 1L)
  expect_lt(sum(odx_score(fit_visits(table))$outlier[1:80]), 8L)
  lines <- cbind(as_lines(table[names(table) != "age"]), age = table$age)
  expect_lt(sum(odx_score(fit_lines(lines))$outlier[1:80]), 8L)
})

test_that("a deviation from history has the cutoffs of a normal score", {
  table <- visits(60L)
  table$potassium[seq(4L, 100L, by = 8L)] <- 999
  found <- odx_explain(fit_visits(table), rows = 4L)
  found <- found[found$feature == "potassium", ]
  expect_equal(c(found$cutoff_warning, found$cutoff_extreme), stats::qnorm(c(0.95, 0.995)))
  expect_identical(as.character(found$band), "extreme")
})

test_that("a page counts the text among a new table's numbers, and does not quote it", {
  table <- visits(60L)
  fit <- fit_visits(table)
  table$weight[c(3L, 30L)] <- "declined today"
  file <- withr::local_tempfile(fileext = ".html")
  quietly(odx_report(fit, table, file = file))
  page <- readLines(file, warn = FALSE)
  expect_true(any(grepl("Not checked in weight: 2 cells", page, fixed = TRUE)))
  expect_false(any(grepl("declined today", page, fixed = TRUE)))
})

test_that("a timestamp means the same as a date, in seconds or milliseconds, old rows or new", {
  rows <- visits(60L)
  is_new <- !duplicated(rows$patient, fromLast = TRUE)
  rows$hgb[which(is_new)[[1L]]] <- 10 * rows$hgb[which(is_new)[[1L]]]
  forms <- list(
    identity, format, function(day) as.numeric(day) * 86400, function(day) as.numeric(day) * 864e5
  )
  findings <- function(old_form, new_form) {
    model <- fit_visits(transform(rows[!is_new, ], date = old_form(date)))
    found <- suppressMessages(odx_cells(model, transform(rows[is_new, ], date = new_form(date))))
    list(format(as.Date(found$time)), found$p_value, found$reason)
  }
  expected <- findings(identity, identity)
  expect_match(expected[[3L]][[1L]], "this patient had .* before")
  for (old_form in forms) {
    for (new_form in forms) expect_identical(findings(old_form, new_form), expected)
  }
})

test_that("the check of an empty batch does not pass it", {
  expect_identical(odx_check(fit_visits(visits()), visits()[0L, ])$problem, "empty")
})
