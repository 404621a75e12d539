message_of <- function(call) tryCatch(call, condition = conditionMessage)

test_that("the advice on codes for missing is R that can be pasted", {
  # R code can spell a name outside ASCII only in a UTF-8 locale.
  if (!l10n_info()[["UTF-8"]]) withr::local_locale(c(LC_CTYPE = "C.UTF-8"))
  for (name in c("chol", "chol (mg/dL)", "if", 'a "b": [1], `c`\\', "gr\u00f6\u00dfe")) {
    table <- data.frame(c(rep(0, 20), 151:230 + 0.5), c(rep(998:999, 5), 1:90 / 10))
    names(table) <- c(name, "pain")
    advice <- sub(".*option missing = (.*)[.]\n", "\\1", message_of(odx_fit(table)))
    codes <- eval(str2lang(advice))
    expect_identical(codes, stats::setNames(list(0, c(998, 999)), names(table)))
    expect_no_message(odx_fit(table, missing = codes))
  }
  names(table) <- c("chol", "pain score")
  expect_output(print(summary(fit_quietly(table))), "list\\(chol\\s+=\\s+0,\\s+`pain\\s+score`")
})

test_that("an error about an option shows R", {
  expect_error(odx_fit(labs(), missing = 0), "list(name = \"value\"), not 0", fixed = TRUE)
  expect_error(odx_fit(labs(), weights = c(1, 2)), "), not c(1, 2)", fixed = TRUE)
})

test_that("a common slip in a call is told what to write", {
  table <- patients()
  fit <- fit_quietly(table)
  expect_error(odx_fit("ckd.csv"), 'read.csv("ckd.csv")', fixed = TRUE)
  expect_error(odx_fit(table, id = table$patient), 'id = "patient"', fixed = TRUE)
  expect_error(odx_influence(lm(hgb ~ hct, table)), "formula(fit)", fixed = TRUE)
  expect_error(predict(fit, new_data = table), "`newdata`")
  path <- tempfile(fileext = ".PDF")
  expect_error(odx_report(fit, file = path), "print it")
  expect_false(file.exists(path))
})
