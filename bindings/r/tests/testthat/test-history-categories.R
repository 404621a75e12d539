flip <- function(table, rows) {
  table$sex[rows] <- ifelse(table$sex[rows] == "male", "female", "male")
  table
}

flipped_rows <- seq(4L, 1200L, by = 101L)

test_that("a sex that differs from the patient's other visits is found, and blames no other cell", {
  table <- flip(with_categories(), flipped_rows)
  fit <- fit_visits(table)
  scores <- odx_score(fit)
  expect_true(all(scores$outlier[flipped_rows]))
  found <- subset(odx_cells(fit), row %in% flipped_rows)
  expect_identical(sort(found$row), flipped_rows)
  expect_identical(unique(found$feature), "sex")
  expect_identical(found$expected_category, with_categories()$sex[found$row])
  expect_identical(
    scores$reason[4L],
    "sex is male; this patient had female one week either side (expected female)"
  )
  expect_lt(mean(scores$outlier[-flipped_rows]), 0.02)
  explained <- odx_explain(fit, rows = 4L)
  expect_identical(c(explained$feature[1L], explained$band[1L]), c("sex", "extreme"))
  expect_equal(sum(explained$contribution), scores$score[4L])
  expect_equal(odx_score(fit, table)$score, scores$score)
})

test_that("a new visit's category is held against the model's, in any form", {
  for (form in list(identity, factor, function(sex) as.integer(sex == "male"))) {
    table <- flip(with_categories(), 8L)
    table$sex <- form(table$sex)
    for (history in c("all", "past")) {
      found <- odx_cells(fit_visits(table[-8L, ], history = history), table[8L, ])
      expect_identical(c(found$feature, found$kind), c("sex", "conflict"))
    }
  }
})

test_that("a corrected row takes the place of the model's", {
  fit <- fit_visits(flip(with_categories(), 4L))
  expect_false(any(odx_score(fit, with_categories()[4:5, ])$outlier))
})

test_that("a category that comes and goes is not flagged for changing", {
  new <- with_categories(400L, seed = 2L)
  found <- odx_cells(fit_visits(with_categories()), new)
  expect_false(any(grepl("^(fasting|fever).*this patient", found$reason)))
  expect_gt(nrow(found), 0L)
})

test_that("of two categories that conflict, the one that the patient keeps is not blamed", {
  table <- with_categories(400L)
  withr::local_seed(1L)
  is_female <- table$sex == "female"
  table$pregnant <- ifelse(is_female & stats::runif(nrow(table)) < 0.5, "yes", "no")
  fit <- fit_visits(table)
  new <- transform(with_categories(2L, seed = 2L)[9:16, ], pregnant = "no")
  new$pregnant[3L] <- "yes"
  expect_identical(odx_score(fit, new)$feature[3L], "pregnant")
  expect_identical(which(odx_score(fit, new)$outlier), 3L)
  new$pregnant <- "yes"
  expect_true(all(odx_score(fit, new)$outlier))
})

test_that("a table of categories alone has a history, in any order of its rows", {
  table <- flip(with_categories(), flipped_rows)[c("patient", "date", "sex", "fasting", "fever")]
  scores <- odx_score(fit_visits(table))
  expect_true(all(scores$outlier[flipped_rows]))
  expect_lt(mean(scores$outlier[-flipped_rows]), 0.02)
  table$score <- scores$score
  mixed <- shuffled(table)
  expect_equal(odx_score(fit_visits(mixed[1:5]))$score, mixed$score, tolerance = 1e-6)
})

test_that("a visit with too few values is not judged for having a category", {
  new <- with_categories(1L, seed = 2L)
  new[3L, c("weight", "hgb", "hct", "potassium", "creatinine", "height")] <- NA
  expect_identical(odx_score(fit_visits(with_categories()), new)$status[3L], "insufficient_data")
})

test_that("in a long table, a wrong sex does not make the visit's height look wrong", {
  wide <- flip(with_categories(), flipped_rows)
  lines <- as_lines(wide[c("patient", "date", "height", "weight", "hgb")])
  lines$sex <- wide$sex
  expect_false(any(odx_score(fit_lines(lines))$outlier[flipped_rows]))
})

test_that("in a long table, a blood group that changes is flagged, and a dipstick is not", {
  withr::local_seed(1L)
  lines <- as_lines(visits(each = 3L))
  words <- lines[lines$test == "hgb", ]
  groups <- transform(words, test = "abo", value = rep(rep_len(c("A", "O", "B"), 150L), each = 3L))
  groups$value[2L] <- "O"
  dipsticks <- transform(words, test = "protein", value = sample(c("NEG", "POS"), 450L, TRUE))
  scores <- odx_score(fit_lines(rbind(groups, dipsticks, lines)))
  expect_identical(which(scores$outlier[1:900]), 2L)
})

test_that("a wrong sex does not vouch for itself when it comes twice", {
  fit <- fit_visits(with_categories())
  for (rows in list(c(2L, 4L), 7:8)) {
    found <- odx_cells(fit, flip(with_categories(1L, seed = 2L), rows))
    expect_identical(sort(found$row), rows)
    expect_match(found$reason, "^sex is male; this patient had female")
  }
})

test_that("a wrong one of several numeric codes is found", {
  arms <- rep(rep_len(1:6, 150L), each = 8L)
  table <- transform(visits(), arm = arms)
  table$arm[flipped_rows] <- table$arm[flipped_rows] %% 6L + 1L
  found <- subset(odx_cells(fit_visits(table)), feature == "arm")
  expect_identical(sort(found$row), flipped_rows)
  expect_equal(found$expected, arms[found$row], tolerance = 0.01)
})

test_that("a category that the patient keeps is what is expected", {
  table <- transform(visits(), group = rep(rep_len(c("A", "B", "O"), 150L), each = 8L))
  fit <- fit_visits(table)
  cells <- subset(odx_cells(fit, all = TRUE), feature == "group")
  expect_identical(cells$expected_category, cells$category)
  bars <- subset(odx_explain(fit), feature == "group")
  expect_identical(unique(bars$deviation), 0)
})

test_that("the initials of sex match in either case", {
  table <- transform(with_categories(), sex = toupper(substr(sex, 1L, 1L)))
  typed <- transform(table, sex = ifelse(seq_along(sex) %% 7L == 0L, tolower(sex), sex))
  expect_identical(odx_score(fit_visits(typed))$score, odx_score(fit_visits(table))$score)
})

test_that("letters that match in either case keep their place in the alphabet", {
  table <- transform(visits(60L), grade = c("E", "F", "G")[cut(hgb, 3L)])
  expect_identical(odx_evaluate(fit_visits(table, outcome = "grade"))$class[1:3], c("E", "F", "G"))
})

test_that("a few patients with a wrong sex at two visits do not make it a true change", {
  skip_if_not_installed("survival")
  table <- survival::pbcseq[c("id", "day", "sex", "bili", "albumin")]
  rows <- which(table$id %in% c(2L, 4L) & stats::ave(table$day, table$id, FUN = seq_along) %in% 4:5)
  table$sex[rows] <- "m"
  found <- odx_cells(fit_quietly(table, id = "id", time = "day"))
  expect_identical(sort(found$row[found$feature == "sex"]), rows)
})
