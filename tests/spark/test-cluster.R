source("connect.R", local = TRUE)

test_that("executors in processes of their own answer by the model of each call", {
  spark <- connect_to_spark("local-cluster[2,1,1024]")
  withr::defer(sparklyr::spark_disconnect(spark))
  expect_false(sparklyr::invoke(sparklyr::spark_context(spark), "isLocal"))
  frame <- visits(40L, seed = 2L)
  table <- copy_to_spark(spark, frame)
  withr::local_options(odx.part_cells = prod(dim(frame)) / (2.5 * odx:::parts_a_partition))
  models <- list(fit_visits(visits()), fit_visits(visits(seed = 3L)))
  for (model in models[c(1L, 2L, 1L)]) {
    scores <- dplyr::collect(quietly(odx_score(model, table)))
    expect_identical(scores$score[order(scores$row)], quietly(odx_score(model, frame))$score)
  }
})
