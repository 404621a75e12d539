fit <- fit_quietly(diagnosis ~ ., patients(3000L), id = "patient")
july <- labs(600L, seed = 2L)
parts <- split(july, rep(1:3, c(1L, 299L, 300L)))

# `row` counts within a part.
joined <- function(results) {
  whole <- do.call(rbind, unname(results))
  whole[names(whole) != "row"]
}

test_that("the number of threads changes no bit of a model", {
  expect_identical(fit_quietly(diagnosis ~ ., patients(3000L), id = "patient", threads = 1L), fit)
})

test_that("a socket cluster gives the bits of one process", {
  cluster <- parallel::makePSOCKcluster(2L)
  withr::defer(parallel::stopCluster(cluster))
  parallel::clusterCall(cluster, eval, bquote(.libPaths(.(.libPaths()))))
  for (verb in list(odx_score, odx_explain, odx_cbr_classify)) {
    results <- parallel::parLapply(cluster, parts, verb, model = fit, threads = 1L)
    expect_identical(joined(results), joined(list(verb(fit, july))))
  }
  fitted_there <- parallel::clusterCall(cluster, odx_fit, july, id = "patient", threads = 1L)
  expect_identical(fitted_there[[1L]], fit_quietly(july, id = "patient"))
})

test_that("futures give the bits of one process", {
  skip_if_not_installed("future")
  previous <- future::plan(future::multisession, workers = 2L)
  withr::defer(future::plan(previous))
  withr::local_options(future.globals.onReference = "error")
  jobs <- lapply(parts, function(part) future::future(odx_score(fit, part, threads = 1L)))
  expect_identical(joined(future::value(jobs)), joined(list(odx_score(fit, july))))
})

test_that("a fork after a threaded fit scores with threads of its own", {
  skip_on_os("windows")
  results <- parallel::mclapply(parts, odx_score, model = fit, threads = 2L, mc.cores = 2L)
  expect_identical(joined(results), joined(list(odx_score(fit, july))))
})
