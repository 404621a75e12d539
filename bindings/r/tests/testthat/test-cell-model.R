# Error-free visits, in which six columns are the patient's and two the visit's.
visits <- function(people, each, first = 0L) {
  of <- rep(seq_len(people), each = each)
  draw <- function(mean, sd, digits = 0L) round(stats::rnorm(people, mean, sd), digits)[of]
  data.frame(
    patient = paste0("P", first + of), age = round(stats::runif(people, 30, 85))[of],
    height = draw(170, 9), weight = draw(78, 12, 1L), hgb = draw(13.5, 1.3, 1L),
    creatinine = round(exp(draw(0, 0.2, 9L)), 2L), cholesterol = draw(200, 35),
    sbp = round(stats::rnorm(length(of), 125, 14)), pulse = round(stats::rnorm(length(of), 72, 9))
  )
}

adults <- function(rows) {
  data.frame(
    age = sample(20:85, rows, replace = TRUE), hgb = round(stats::rnorm(rows, 13.5, 1.4), 1L),
    sodium = round(stats::rnorm(rows, 140, 2.5)),
    creatinine = round(stats::rlnorm(rows, 0, 0.25), 2L)
  )
}

test_that("repeated visits leave the alarm rate of new patients near alpha", {
  withr::local_seed(1L)
  new <- visits(2000L, 1L, 10000L)
  for (size in list(c(40L, 10L), c(40L, 50L), c(100L, 10L), c(300L, 10L))) {
    # So few patients tell their own hundredth only roughly, so this is the mean over cohorts.
    rate <- mean(replicate(6L, {
      fit <- fit_quietly(visits(size[[1L]], size[[2L]]), id = "patient")
      mean(quietly(odx_score(fit, new))$outlier)
    }))
    expect_gt(rate, 0.005)
    expect_lt(rate, 0.025)
  }
})

test_that("an age that is taken for the time is still checked", {
  withr::local_seed(1L)
  table <- visits(100L, 3L)
  table$age <- table$age + 0:2
  table$age[[1L]] <- 455
  fit <- unserialize(serialize(fit_quietly(table, id = "patient"), NULL))
  expect_identical(summary(fit)$about$time, "age")
  for (found in list(odx_cells(fit), odx_cells(fit, transform(table[1L, ], patient = "new")))) {
    expect_identical(found$value[[1L]], 455)
  }
})

test_that("a subgroup that a flag explains is flagged no more than the rest", {
  withr::local_seed(1L)
  table <- adults(4000L)
  table$pregnant <- as.integer(stats::runif(4000L) < 0.1)
  table$hcg <- ifelse(table$pregnant == 1L,
    round(stats::rlnorm(4000L, 10.5, 0.8)), round(stats::runif(4000L, 0.5, 4), 1L)
  )
  fit <- fit_quietly(table)
  expect_lt(mean(odx_score(fit)$outlier[table$pregnant == 1L]), 0.025)
  found <- odx_cells(fit, transform(table[1L, ], pregnant = 0L, hcg = 40000))
  expect_match(found$reason[[1L]], "pregnant")
  expect_match(found$reason[[1L]], "hcg")
})

test_that("rows that are wrong in the same two columns are no subgroup", {
  withr::local_seed(1L)
  clean <- transform(adults(400L), potassium = round(stats::rnorm(400L, 4.2, 0.35), 1L))
  spoiled <- function(cells) `[<-`(clean, 1:10, c("sodium", "potassium"), cells)
  swapped <- odx_cells(fit_quietly(spoiled(clean[1:10, c("potassium", "sodium")])))
  expect_setequal(swapped$row[swapped$kind == "swapped"], 1:10)
  coded <- odx_cells(fit_quietly(spoiled(999)))
  expect_identical(sum(coded$kind == "code" & coded$row <= 10L), 20L)
})

test_that("a column of two quantities is predicted from the column that tells them apart", {
  withr::local_seed(1L)
  table <- adults(600L)
  table$measure <- c("height", "weight")
  table$amount <- round(stats::rnorm(600L, c(170, 75), c(9, 12)))
  table$amount[[1L]] <- 1700
  found <- odx_cells(fit_quietly(table, features = names(table)))[1L, ]
  expect_identical(found$row, 1L)
  expect_equal(found$expected, 170, tolerance = 0.04)
  expect_identical(found$suggestion, 170)
})

test_that("a category is predicted from the whole row, and is normal where it is expected", {
  withr::local_seed(1L)
  table <- adults(500L)
  table$diagnosis <- sample(c("healthy", "anaemia", "kidney"), 500L, TRUE, c(6, 3, 1))
  is_kidney <- table$diagnosis == "kidney"
  table$creatinine[is_kidney] <- table$creatinine[is_kidney] * 3.5
  table$hgb[table$diagnosis == "anaemia"] <- table$hgb[table$diagnosis == "anaemia"] - 4
  lines <- odx_explain(fit_quietly(table), columns = "diagnosis")
  expect_gt(mean(lines$expected_category[is_kidney & table$creatinine > 2] == "kidney"), 0.95)
  expect_true(all(lines$band[lines$category == lines$expected_category] == "normal"))
})

test_that("the size of an error counts in a column with one usual value", {
  withr::local_seed(1L)
  for (rows in c(50L, 300L)) {
    table <- transform(adults(rows), dose = 500)
    constant <- fit_quietly(table)
    table$dose[1:2] <- c(5e6, 550)
    for (scores in list(odx_score(fit_quietly(table)), quietly(odx_score(constant, table)))) {
      expect_true(scores$outlier[[1L]])
      expect_identical(scores$feature[[1L]], "dose")
      expect_gt(scores$score[[1L]], scores$score[[2L]])
    }
  }
})

test_that("a total that is not the sum of its items is flagged", {
  withr::local_seed(2L)
  severity <- stats::rnorm(300L)
  item <- function(j) pmin(3, pmax(0, round(stats::rnorm(300L, 1 + severity / 2, 0.6))))
  table <- as.data.frame(sapply(1:9, item))
  table$total <- rowSums(table) + c(3, rep(0, 299L))
  scores <- odx_score(fit_quietly(table))
  expect_identical(which.max(scores$score), 1L)
  expect_lt(scores$p_value[[1L]], 0.001)
})

test_that("a date before the one that it always follows is found with no options", {
  withr::local_seed(1L)
  table <- adults(300L)
  table$admitted <- as.Date("2020-01-01") + sample(1000L, 300L, replace = TRUE)
  table$died <- table$admitted + stats::rpois(300L, 6) * sample(c(0, 1, 30), 300L, replace = TRUE)
  table$died[5:6] <- table$admitted[5:6] - c(29, 1)
  found <- odx_cells(fit_quietly(table))[1:2, ]
  expect_setequal(found$row, 5:6)
  expect_identical(found$kind, rep("date_order", 2L))
  expect_match(found$reason, "^died is .*, before admitted ")
})

test_that("a pile takes one place at the top, and hides no rarer code", {
  withr::local_seed(1L)
  table <- adults(3000L)
  table$days <- sample(7L, 3000L, replace = TRUE)
  table$sodium[1:100] <- 0
  table$days[101:102] <- 99L
  fit <- fit_quietly(table)
  found <- odx_cells(fit)
  expect_setequal(found$feature[1:3], c("sodium", "days"))
  expect_identical(sum(found$value[1:3] == 99), 2L)
  expect_identical(unique(found$kind[found$value %in% c(0, 99)]), "code")
  expect_identical(sum(found$value == 0), 100L)
  expect_identical(sum(summary(fit)$findings$value == 0), 1L)
})

test_that("a pile that the rest of the row accounts for is no finding", {
  withr::local_seed(1L)
  table <- adults(3000L)
  table$sampling_weight <- round(stats::rnorm(3000L, 30000, 4000), 1L)
  table$sampling_weight[1:100] <- 0
  table$hgb[1:100] <- NA
  expect_lt(sum(odx_score(fit_quietly(table))$outlier[1:100]), 5L)
})

test_that("an impossible value outranks one patient's unusual setting in another group", {
  withr::local_seed(1L)
  table <- data.frame(
    patient = rep(1:200, each = 3L), group = rep(c("ventilated", "ward"), each = 300L),
    setting = c(92, 92, 92, rep(8, 297L), 2222222, round(stats::rnorm(299L, 20, 3))),
    pulse = round(stats::rnorm(600L, 80, 10))
  )
  fit <- fit_quietly(table, id = "patient", by = "group")
  expect_identical(which.min(odx_score(fit)$p_value), 301L)
  expect_identical(odx_cells(fit)$row[[1L]], 301L)
})

test_that("a reason has the digits that suit the row's own group", {
  withr::local_seed(1L)
  table <- data.frame(
    test = rep(c("gravity", "sodium"), each = 300L),
    value = c(1.06, round(stats::rnorm(299L, 1.018, 0.004), 3L), round(stats::rnorm(300L, 140, 3)))
  )
  reason <- odx_score(fit_quietly(table, by = "test"))$reason[[1L]]
  expect_match(reason, "suggest 1\\.01[789].*between 1\\.0[01].* and 1\\.02")
})
