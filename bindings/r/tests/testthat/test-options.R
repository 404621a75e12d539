test_that("an unknown option is an error that lists the valid ones", {
  expect_error(odx_fit(labs(), neighbours = 3), "neighbours.*method", class = "odx_error_option")
  expect_error(odx_score(fit_quietly(labs()), row = 3), "rows", class = "odx_error_option")
  expect_error(odx_fit(labs(), method = "forest"), "knn", class = "odx_error_option")
})

test_that("an option that JSON cannot hold is refused by name", {
  expect_error(odx_fit(labs(), alpha = NA), "`alpha`", class = "odx_error_option")
  expect_error(odx_fit(labs(), weights = c(age = Inf)), "`weights`", class = "odx_error_option")
  expect_error(odx_fit(labs(), aggregate = mean), "`aggregate`", class = "odx_error_option")
  expect_error(odx_fit(labs(), weights = c(age = 1, 2)), "name", class = "odx_error_option")
  expect_error(odx_fit(labs(), weights = c(age = 1, age = 2)), "twice", class = "odx_error_option")
  expect_error(odx_score(fit_quietly(labs()), NULL, 3), "name", class = "odx_error_option")
  expect_error(odx_fit(labs(), "patient"), "by name", class = "odx_error_argument")
})

test_that("options by column are named vectors or lists", {
  table <- labs()
  table$glucose[1:5] <- c(0, 0, 0, 999, 999)
  columns <- odx_columns(fit_quietly(table,
    method = "knn", missing = list(glucose = c(0, 999)), weights = c(hgb = 2),
    types = c(age = "categorical"), features = c(a = "age", b = "hgb", c = "glucose")
  ))
  rownames(columns) <- columns$name
  expect_equal(columns["glucose", "missing"], 5)
  expect_identical(columns["hgb", "weight"], 2)
  expect_identical(columns["age", "role"], "categorical")
})

test_that("a double reaches the core with every bit, whatever R prints", {
  withr::local_options(OutDec = ",", digits = 3L)
  weight <- 0.1 + 0.2
  fit <- fit_quietly(normal_matrix(30L, 2L), method = "knn", weights = c(x1 = weight))
  expect_identical(odx_columns(fit)$weight[[1L]], weight)
})

test_that("notes are messages with a class", {
  expect_message(odx_fit(labs()), "patient", class = "odx_note")
  expect_silent(odx_fit(labs(), id = "patient"))
})

test_that("errors count rows from 1", {
  table <- labs()
  table$hgb[[7L]] <- Inf
  expect_error(fit_quietly(table), "row 7\\b", class = "odx_error_data")
})

test_that("what is no model is refused", {
  expect_error(odx_score(labs()), "odx_fit", class = "odx_error_argument")
  expect_error(odx_score(structure(list(), class = "odx_model")), class = "odx_error_argument")
})

test_that("limits take open ends and dates", {
  air <- transform(airquality[1:4], day = as.Date("1973-05-01") + 0:152)
  fit <- suppressMessages(odx_fit(air, limits = list(
    Wind = c(-Inf, 20.5), Temp = c(57, NA), day = as.Date(c(NA, "1973-09-29"))
  )))
  scores <- odx_score(fit)
  expect_equal(which(scores$p_value == 0), c(5L, 48L, 153L))
  expect_equal(scores$reason[[48]], "Wind is 20.7, above its limit of 20.5")
  expect_error(odx_fit(air, limits = list(Wind = c(Inf, 20))), "Inf")
  expect_error(odx_fit(air, limits = list(Wind = 20)), "two numbers or dates")
})
