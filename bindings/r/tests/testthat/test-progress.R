# Many seconds of work, which each test ends at the first drawing of the bar.
long_fit <- function() odx_fit(normal_matrix(60000L, 40L), method = "knn", threads = 2L)

test_that("long work draws a bar, and a handler may leave from there", {
  withr::local_options(odx.progress_after = 0)
  bar <- tryCatch(long_fit(), message = conditionMessage)
  expect_match(bar, "^\r\\[[= ]{30}\\] +[0-9]+% \\w")
})

test_that("Ctrl-C stops a fit, and the session goes on", {
  skip_on_os("windows")
  withr::local_options(odx.progress_after = 0)
  press_ctrl_c <- function(bar) {
    tools::pskill(Sys.getpid(), tools::SIGINT)
    options(odx.progress_after = Inf)
    invokeRestart("muffleMessage")
  }
  outcome <- tryCatch(withCallingHandlers(long_fit(), message = press_ctrl_c), interrupt = identity)
  expect_s3_class(outcome, "interrupt")
  expect_identical(which.max(predict(fit_quietly(labs()))), 42L)
})

test_that("the bar waits for its delay", {
  withr::local_options(odx.progress_after = 2)
  expect_silent(draw_progress("searching", 0.5, seconds = 1.9))
  expect_message(draw_progress("searching", 0.5, seconds = 2.1), "50% searching")
})
