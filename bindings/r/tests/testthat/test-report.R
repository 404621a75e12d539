page_of <- function(...) {
  path <- odx_report(..., file = withr::local_tempfile(fileext = ".html"))
  page <- readChar(path, file.size(path), useBytes = TRUE)
  Encoding(page) <- "UTF-8"
  page
}

holds <- function(page, text) grepl(text, page, fixed = TRUE)

test_that("a report shows the flagged rows, or those asked for", {
  fit <- fit_quietly(labs(), id = "patient")
  expect_true(holds(page_of(fit), "P1-0042"))
  chosen <- page_of(fit, rows = 7, title = "Pr\u00fcfung", labels = c(hgb = "Haemoglobin"))
  for (text in c("P1-0007", "Pr\u00fcfung", "Haemoglobin")) expect_true(holds(chosen, text))
  expect_false(holds(chosen, "P1-0042"))
  expect_true(holds(page_of(fit, labs(seed = 2L)), "P2-0042"))
})

test_that("a result of influence has a report", {
  influence <- odx_influence(hgb ~ potassium, labs(), id = "patient")
  expect_true(holds(page_of(influence), "P1-0042"))
  expect_true(holds(page_of(influence, rows = influence$row == 7L), "P1-0007"))
  expect_error(page_of(influence["row"]), "cooks_d", class = "odx_error_data")
})

test_that("without a file the report opens in the viewer", {
  viewed <- NULL
  withr::local_options(viewer = function(path) viewed <<- path)
  path <- odx_report(fit_quietly(labs()))
  expect_identical(viewed, path)
  expect_gt(file.size(path), 1e6)
})

test_that("a file that cannot be written is an error", {
  fit <- fit_quietly(labs())
  expect_error(odx_report(fit, file = file.path(tempfile(), "x.html")), class = "odx_error_io")
  expect_error(odx_report(fit, "labs.html"), "file = ", class = "odx_error_argument")
})

test_that("a model and a report go through a link, take a long name and keep a file's mode", {
  fit <- fit_quietly(labs())
  for (write in c(odx_save, function(fit, path) odx_report(fit, file = path))) {
    paths <- file.path(withr::local_tempdir(), c("link", strrep("x", 250L)))
    file.symlink(paths[[2L]], paths[[1L]])
    write(fit, paths[[1L]])
    Sys.chmod(paths[[2L]], "640", use_umask = FALSE)
    write(fit, paths[[1L]])
    expect_identical(Sys.readlink(paths[[1L]]), paths[[2L]])
    expect_identical(format(file.mode(paths[[2L]])), "640")
    expect_gt(file.size(paths[[2L]]), 1000)
  }
})
