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

test_that("a report gives its advice in R", {
  page <- page_of(fit_quietly(data.frame(chol = c(rep(0, 20), 151:230 + 0.5), pain = 1:100 %% 7)))
  expect_true(holds(page, "missing = list(chol = 0)."))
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
  skip_on_os("windows")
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

test_that("a page names its variables, and no longer expression", {
  july <- labs()
  fit <- fit_quietly(july, id = "patient")
  file <- withr::local_tempfile(fileext = ".html")
  odx_report(fit, july, file = file)
  expect_match(readLines(file), "Table <b>july</b>.*Model <b>fit</b>", all = FALSE)
  odx_report(fit, july[july$patient != "P1-0042", ], file = file)
  expect_false(any(grepl("P1-0042", readLines(file), fixed = TRUE)))
  influence <- odx_influence(hgb ~ potassium, july)
  expect_true(holds(page_of(influence), "&quot;hgb&quot; on &quot;potassium&quot;"))
})

test_that("context comes from a column that the model does not read", {
  fit <- fit_quietly(labs(), id = "patient")
  expect_true(holds(page_of(fit, cbind(labs(), site = "Leeds"), context = "site"), "site: Leeds"))
})

test_that("reviewed findings leave the page, and no keys leave none out", {
  fit <- fit_quietly(labs(), id = "patient")
  found <- odx_cells(fit)
  expect_false(holds(page_of(fit, reviewed = found$key[found$id == "P1-0042"]), "P1-0042"))
  expect_true(holds(page_of(fit, reviewed = character()), "P1-0042"))
})

test_that("a new value's history has the model's visits, on the page and in the plot", {
  table <- visits()
  is_last <- table$date == max(table$date)
  fit <- fit_visits(table[!is_last, ])
  table$weight[[8L]] <- 1.5 * table$weight[[8L]]
  own <- table[1:8, ]
  page <- page_of(fit, table[is_last, ], id = "P1-0001")
  for (line in paste0("<th>", own$date, "</th><td>", own$weight)) expect_true(holds(page, line))

  withr::local_pdf(NULL)
  drawn <- plot(fit, table[is_last, ], id = "P1-0001")
  expect_equal(drawn$value, own$weight)
  expect_identical(drawn$suspect, 1:8 == 8L)
  expect_lt(drawn$high[[8L]], own$weight[[8L]])
  expect_equal(plot(fit, id = "P1-0001", history = "hgb")$value, own$hgb[1:7])
  expect_true("band" %in% names(plot(fit, table[is_last, ], id = "P1-0001", history = FALSE)))
  expect_error(plot(fit, id = "P1-0001", history = "urea"), "urea", class = "odx_error_argument")
})

test_that("a line of a long table is plotted among its patient's results of that test", {
  lines <- as_lines(visits())
  lines$value[[3L]] <- 10 * lines$value[[3L]]
  withr::local_pdf(NULL)
  drawn <- plot(fit_lines(lines), rows = 3L)
  expect_equal(drawn$value, lines$value[1:8])
  expect_identical(which(drawn$suspect), 3L)
})
