classifiers <- c("distance", "bayes", "regression")

cultures <- function(size, septic) {
  culture <- rep(c("positive", "negative"), c(septic, size - septic))
  data.frame(
    matrix(round(stats::rnorm(size * 5L, 100, 10), 1L), size), culture,
    y = ifelse(culture == "positive", "sepsis", "well")
  )
}

# About 7% have a stroke, and next to nobody's true risk reaches a half.
strokes <- function(size) {
  cells <- matrix(stats::rnorm(size * 5L), size)
  risk <- stats::plogis(-2.9 + 0.6 * cells[, 1L] + 0.4 * cells[, 2L] + 0.4 * cells[, 3L])
  data.frame(cells, risk, y = ifelse(stats::runif(size) < risk, "stroke", "well"))
}

fit_strokes <- function(past, ...) fit_quietly(past[names(past) != "risk"], outcome = "y", ...)

fit_notes <- function(...) paste(capture_messages(odx_fit(...)), collapse = "")

test_that("more healthy cases never hide a rare class, and nor does pruning", {
  withr::local_seed(1L)
  today <- cultures(200L, 20L)
  for (sizes in list(c(5000L, 10L), c(20000L, 40L))) {
    cases <- fit_quietly(cultures(sizes[[1L]], sizes[[2L]]), outcome = "y", method = "knn")
    expect_identical(quietly(odx_cbr_classify(cases, today))$class, today$y)
  }
  cases <- fit_quietly(cultures(2000L, 20L), outcome = "y")
  smaller <- quietly(odx_cbr_prune(cases, size = 100L))
  expect_identical(quietly(odx_cbr_classify(smaller, today))$best, today$y)
  expect_identical(sum(quietly(odx_cbr_classify(smaller))$best == "sepsis"), 20L)
})

test_that("the votes for a rare class follow its true risk", {
  withr::local_seed(1L)
  cases <- fit_strokes(strokes(4000L))
  today <- strokes(2000L)
  vote <- quietly(odx_cbr_classify(cases, today, votes = TRUE))$vote_stroke
  expect_gt(stats::cor(vote, today$risk, method = "spearman"), 0.93)
  expect_lt(mean(abs(vote - today$risk)), 0.02)
})

test_that("confidence is the chance of being right under every option", {
  withr::local_seed(2L)
  past <- strokes(4000L)
  today <- strokes(2000L)
  costly <- list(costs = c(stroke = 12))
  for (options in list(
    list(classifier = "bayes", rule = "ml"),
    list(classifier = "bayes", priors = c(stroke = 1, well = 2)),
    list(classifier = "bayes", thresholds = c(stroke = 0.1, well = 0.9)),
    c(costly, classifier = "bayes"), c(costly, classifier = "regression"),
    costly, c(costly, k = 15L)
  )) {
    found <- quietly(odx_cbr_classify(do.call(fit_strokes, c(list(past), options)), today))
    is_alarm <- found$class %in% "stroke"
    expect_gt(sum(is_alarm), 100L)
    expect_lt(abs(mean(found$confidence[is_alarm] - today$risk[is_alarm])), 0.04)
  }
})

test_that("a fit names a class that is never proposed, and costs mend that", {
  withr::local_seed(3L)
  past <- strokes(2000L)[-6L]
  today <- strokes(1000L)
  for (classifier in classifiers) {
    notes <- function(...) fit_notes(past, outcome = "y", classifier = classifier, ...)
    expect_match(notes(), "\"stroke\" would next to never be proposed")
    expect_no_match(notes(costs = c(stroke = 13)), "never be proposed")
    cases <- fit_strokes(past, classifier = classifier)
    found <- quietly(odx_cbr_classify(cases, today, costs = c(stroke = 13), votes = TRUE))
    expect_identical(found$best == "stroke", 13 * found$vote_stroke > found$vote_well)
    counts <- quietly(odx_evaluate(cases, today, costs = c(stroke = 13)))
    expect_gt(counts$sensitivity[counts$class == "stroke"], 0.4)
  }
  expect_error(fit_strokes(past, costs = c(strok = 2)), "but the outcomes are")
  expect_error(fit_strokes(past, costs = c(stroke = 0)), "above 0")
})

test_that("no classifier calls a patient healthy who lacks the deciding lab", {
  withr::local_seed(4L)
  clinic <- function(size) {
    is_low <- stats::runif(size) < 0.08
    # A straight line makes poor use of so skewed a lab.
    data.frame(
      tsh = stats::rlnorm(size, ifelse(is_low, 3, 0.3), ifelse(is_low, 1, 0.6)),
      t4 = stats::rnorm(size, ifelse(is_low, 70, 105), 22), age = stats::rnorm(size, 55, 12),
      y = ifelse(is_low, "hypothyroid", "healthy")
    )
  }
  past <- clinic(2000L)
  pending <- transform(subset(clinic(1000L), y == "hypothyroid"), tsh = NA_real_)
  for (classifier in classifiers) {
    cases <- fit_quietly(past, outcome = "y", classifier = classifier)
    expect_false("healthy" %in% quietly(odx_cbr_classify(cases, pending))$class)
  }
})

test_that("a column that gives the outcome away is named, and has the weight", {
  withr::local_seed(5L)
  past <- strokes(1500L)[-6L]
  expect_no_match(fit_notes(past, outcome = "y"), "given away")
  has_stroke <- past$y == "stroke"
  dated <- data.frame(past, onset = ifelse(has_stroke, stats::rnorm(1500L, 60, 10), NA))
  expect_match(fit_notes(dated, outcome = "y"), "given away by which cases have a value of \"onset")
  columns <- odx_columns(fit_quietly(dated, outcome = "y"))
  expect_identical(columns$name[which.max(columns$weight)], "onset")
  unit <- ifelse(has_stroke, "a", "b")
  billed <- data.frame(past, fee = stats::runif(1500L) + has_stroke, unit)
  expect_match(fit_notes(billed, outcome = "y"), "given away by the value of \"fee\" and \"unit\"")
})

test_that("a near-tie among the precedents is ambiguous", {
  shares <- list(close = c(24L, 22L, 22L, 16L, 16L), clear = c(60L, 10L, 10L, 10L, 10L))
  past <- data.frame(
    ward = rep(names(shares), each = 1000L),
    y = unlist(lapply(shares, function(share) rep(letters[1:5], 10L * share)), use.names = FALSE)
  )
  cases <- fit_quietly(past, outcome = "y", features = "ward")
  found <- quietly(odx_cbr_classify(cases, data.frame(ward = names(shares))))
  expect_identical(as.character(found$status), c("ambiguous", "ok"))
})

test_that("a near-tie is ambiguous under every classifier", {
  shares <- list(close = c(51L, 49L), clear = c(80L, 20L))
  past <- data.frame(
    ward = rep(names(shares), each = 1000L),
    y = unlist(lapply(shares, function(share) rep(c("a", "b"), 10L * share)), use.names = FALSE)
  )
  for (classifier in c("bayes", "regression")) {
    cases <- fit_quietly(past, outcome = "y", features = "ward", classifier = classifier)
    found <- quietly(odx_cbr_classify(cases, data.frame(ward = names(shares))))
    expect_identical(as.character(found$status), c("ambiguous", "ok"))
  }
})

# One patient in a hundred is ill, and each of the `markers` then lies 8 SDs higher.
marked <- function(size, markers = "m") {
  is_ill <- seq_len(size) %% 100L == 0L
  table <- data.frame(matrix(stats::rnorm(size * 4L), size), y = ifelse(is_ill, "ill", "well"))
  table[markers] <- replicate(length(markers), stats::rnorm(size) + 8 * is_ill, simplify = FALSE)
  table
}

test_that("without the deciding labs, the vote is about the base rate", {
  withr::local_seed(6L)
  for (markers in list("m", c("m", "n"))) {
    past <- marked(2000L, markers)
    pending <- replace(marked(300L, markers), markers, NA_real_)
    for (classifier in classifiers) {
      cases <- fit_quietly(past, outcome = "y", classifier = classifier, method = "knn")
      vote <- quietly(odx_cbr_classify(cases, pending, votes = TRUE))$vote_ill
      expect_gt(stats::median(vote), 0.005, label = classifier)
      expect_lt(mean(vote), 0.02, label = classifier)
    }
  }
})

test_that("without the deciding lab, the vote follows what else is known", {
  withr::local_seed(7L)
  with_marker <- function(table) transform(table, m = stats::rnorm(nrow(table)) + 8 * (y != "well"))
  cases <- fit_strokes(with_marker(strokes(4000L)), method = "knn")
  today <- transform(strokes(1000L), m = NA_real_)
  vote <- quietly(odx_cbr_classify(cases, today, votes = TRUE))$vote_stroke
  expect_lt(abs(mean(vote) - mean(today$risk)), 0.015)
  expect_gt(stats::cor(vote, today$risk, method = "spearman"), 0.5)
})

test_that("bayes finds a class of ten cases by the one column that marks it", {
  withr::local_seed(1L)
  cases <- fit_quietly(cultures(5000L, 10L), outcome = "y", classifier = "bayes", method = "knn")
  today <- cultures(400L, 100L)
  expect_gte(sum(quietly(odx_cbr_classify(cases, today))$best == today$y), 398L)
})

test_that("the supports and the page explain the chances that decided", {
  withr::local_seed(8L)
  past <- strokes(3000L)
  cases <- fit_strokes(past, costs = c(stroke = 13), method = "knn")
  today <- strokes(50L)
  today[1L, 1:5] <- c(2, 0, 0, 0, 0)
  found <- quietly(odx_cbr_classify(cases, today, votes = TRUE))
  why <- quietly(odx_cbr_explain(cases, today))
  rise <- stats::qlogis(found$vote_stroke) - stats::qlogis(mean(past$y == "stroke"))
  expect_equal(c(rowsum(why$support, why$row)), ifelse(found$best == "stroke", rise, -rise))
  expect_identical(c(found$class[[1L]], as.character(why$feature[[1L]])), c("stroke", "X1"))

  file <- withr::local_tempfile(fileext = ".html")
  quietly(odx_report(cases, today[1L, ], file = file))
  page <- paste(readLines(file, warn = FALSE), collapse = "")
  expect_match(page, sprintf("%.0f%%", 100 * found$vote_well[[1L]]), fixed = TRUE)
  expect_match(page, "another outcome is likelier", fixed = TRUE)
})

test_that("a word that only the ill have is named, though it is constant", {
  withr::local_seed(9L)
  past <- strokes(600L)[-6L]
  past$ward <- ifelse(past$y == "stroke", "stroke unit", "")
  expect_match(fit_notes(past, outcome = "y"), "given away by which cases have a value of \"ward")
  past$ward <- sample(past$ward)
  expect_no_match(fit_notes(past, outcome = "y"), "given away")
})

test_that("a row that is remote as a whole has a note", {
  withr::local_seed(10L)
  x <- stats::rnorm(300L)
  past <- data.frame(x, twin = x + stats::rnorm(300L, 0, 0.02), y = ifelse(x > 0, "a", "b"))
  cases <- fit_quietly(past, outcome = "y", classifier = "regression")
  found <- quietly(odx_cbr_classify(cases, data.frame(x = 1, twin = -1)))
  expect_identical(as.character(found$status), "no_precedent")
  expect_match(found$note, "no case is like this row as a whole")
})
