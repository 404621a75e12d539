test_that("a model in a new session gives the same scores, and saves to the same bytes", {
  fit <- fit_quietly(diagnosis ~ ., patients(), id = "patient")
  july <- labs(seed = 2L)
  there <- in_new_session(input = list(fit = fit, july = july), {
    scores <- odx::odx_score(input$fit, input$july)
    list(scores, odx::odx_cbr_classify(input$fit, input$july), serialize(input$fit, NULL))
  })
  here <- list(odx_score(fit, july), odx_cbr_classify(fit, july), serialize(fit, NULL))
  expect_identical(there, here)
})

test_that("an RDS file holds plain vectors, which R reads without the package", {
  fit <- fit_quietly(labs())
  there <- in_new_session(input = fit, list(unclass(input), isNamespaceLoaded("odx")))
  expect_identical(there, list(unclass(fit), FALSE))
  expect_identical(odx_score(unserialize(serialize(fit, NULL, version = 2L))), odx_score(fit))
})

test_that("a model carries nothing of its caller, nor of columns and levels that it does not use", {
  fit_inside <- function() {
    table <- transform(patients(), patient = factor(patient), remark = paste("secret", 1:200))
    attr(table$diagnosis, "origin") <- "secret"
    levels(table$patient)[[200L]] <- "secret"
    fit_quietly(diagnosis ~ ., table[1:150, ], id = "patient")
  }
  expect_length(grepRaw("secret", serialize(fit_inside(), NULL)), 0L)
})

test_that("a file holds the model's bytes", {
  fit <- fit_quietly(labs(), id = "patient")
  path <- withr::local_tempfile(fileext = ".odx")
  odx_save(fit, path)
  expect_identical(readBin(path, "raw", file.size(path)), fit$bytes)
  expect_identical(odx_explain(odx_load(path)), odx_explain(fit))
})

test_that("a damaged, newer or absent model is refused by its class", {
  fit <- fit_quietly(labs())
  damaged <- fit
  damaged$bytes[[500L]] <- !damaged$bytes[[500L]]
  expect_error(odx_score(damaged), class = "odx_error_model")
  expect_identical(nrow(odx_score(fit)), 200L)
  fit$format <- 2L
  expect_error(odx_score(fit), "newer", class = "odx_error_version")

  path <- withr::local_tempfile()
  expect_error(odx_load(path), class = "odx_error_io")
  writeLines("patient,age", path)
  expect_error(odx_load(path), class = "odx_error_model")
  expect_error(odx_load(path, "labs"), "database", class = "odx_error_argument")
})

test_that("results survive a collection at every allocation", {
  table <- patients(12L)
  stored <- serialize(fit_quietly(diagnosis ~ ., table, id = "patient"), NULL)
  expected <- odx_neighbours(unserialize(stored), table[1L, ], k = 2)
  fit <- unserialize(stored)
  columns <- as.list(table[1L, ])
  about <- describe(unserialize(stored))
  on.exit(gctorture(FALSE))
  gctorture(TRUE)
  reply <- .Call(c_neighbours, fit, columns, list(k = 2))
  gctorture(FALSE)
  expect_identical(with_own_types(relay(reply), about, fit$types), expected)
})
