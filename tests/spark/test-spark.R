source("connect.R", local = TRUE)
spark <- connect_to_spark(sprintf("local[%s]", Sys.getenv("ODX_JOBS", "2")))
withr::defer(sparklyr::spark_disconnect(spark))
set_option <- function(name, value) DBI::dbExecute(spark, paste0("SET ", name, " = ", value))
# Neither the session's time zone nor the size of Arrow's batches may change a result.
set_option("spark.sql.session.timeZone", "America/New_York")
set_option("spark.sql.execution.arrow.maxRecordsPerBatch", 50L)
set_option("spark.sql.files.maxPartitionBytes", 4000L)

on_spark <- function(frame) copy_to_spark(spark, frame)

# Parts of a third of the table.
local_three_parts <- function(frame, scope = parent.frame()) {
  cells <- prod(dim(frame)) / (2.5 * odx:::parts_a_partition)
  withr::local_options(odx.part_cells = cells, .local_envir = scope)
}

collected <- function(table) as.data.frame(odx:::collect_frame(sparklyr::spark_dataframe(table)))

expect_as_one_process <- function(verb, model, frame, ..., is_ranked = FALSE) {
  expected_notes <- testthat::capture_messages(expected <- verb(model, frame, ...))
  notes <- testthat::capture_messages(result <- verb(model, on_spark(frame), ...))
  testthat::expect_s3_class(result, "tbl_spark")
  rows <- collected(result)
  if (!is_ranked) rows <- `rownames<-`(rows[order(rows$row), ], NULL)
  plain <- function(column) {
    switch(class(column)[[1L]],
      POSIXct = as.double(column),
      factor = as.character(column),
      column
    )
  }
  testthat::expect_identical(lapply(rows, plain), lapply(expected, plain))
  testthat::expect_setequal(notes, expected_notes)
  invisible(result)
}

test_that("partitions of whole patients give one process's scores and findings", {
  frame <- messy_visits()
  local_three_parts(frame)
  expect_gt(sparklyr::sdf_num_partitions(on_spark(frame)), 1L)
  model <- fit_visits(visits(), limits = list(hgb = c(1, 30)))
  scores <- expect_as_one_process(odx_score, model, frame, keep = "line")
  expect_identical(sparklyr::sdf_num_partitions(scores), 3L)
  plan <- sparklyr::invoke(
    sparklyr::spark_dataframe(scores), "%>%",
    list("queryExecution"), list("optimizedPlan"), list("toString")
  )
  expect_match(plan, "InMemoryRelation")
  expect_as_one_process(odx_cells, model, frame, changed = character(), is_ranked = TRUE)
  expect_as_one_process(
    odx_cells, model, frame,
    all = TRUE, changed = character(), is_ranked = TRUE
  )
})

test_that("64-bit ids and times come back as they were, with the notes of a changed batch", {
  with_types <- function(wide) {
    lines <- as_lines(wide)
    lines$patient <- bit64::as.integer64(2)^60L + as.integer(factor(lines$patient))
    # The clocks of New York repeat this hour.
    lines$date <- as.POSIXct("2024-11-03 06:30:00", "UTC") + 86400 * as.double(lines$date - 19730)
    shuffled(lines)
  }
  model <- fit_lines(with_types(visits(60L)))
  frame <- with_types(transform(visits(40L, seed = 2L), creatinine = 88 * creatinine))
  local_three_parts(frame)
  expect_as_one_process(odx_score, model, frame)
  expect_identical(odx_check(model, on_spark(frame)), odx_check(model, frame))
  expect_identical(odx_check(model, frame)$name, "creatinine")
})

test_that("the check passes a clean table, and not an empty one", {
  model <- fit_visits(visits())
  frame <- visits(40L, seed = 2L)
  expect_identical(nrow(odx_check(model, on_spark(frame))), 0L)
  expect_identical(odx_check(model, utils::head(on_spark(frame), 0L))$problem, "empty")
})

test_that("a case base answers under odd names, also for no rows", {
  odd <- function(x) stats::setNames(x, c("the id", "a.b", "position", "c1", "r1", names(x)[6:8]))
  cases <- fit_quietly(diagnosis ~ ., odd(patients()), id = "the id")
  frame <- odd(patients(seed = 2L))[1:7]
  frame$position <- as.character(frame$position)
  frame$potassium <- replace(as.character(frame$potassium), 5L, "<3.5")
  expect_as_one_process(odx_cbr_classify, cases, frame, votes = TRUE, keep = "a.b")
  none <- odx_cbr_classify(cases, utils::head(on_spark(frame), 0L))
  expect_identical(colnames(none), names(quietly(odx_cbr_classify(cases, frame))))
  expect_identical(sparklyr::sdf_nrow(none), 0)
})

test_that("an executor's error comes to the caller, and names the row", {
  table <- on_spark(transform(labs(), hgb = replace(hgb, 150L, 1e200)))
  model <- fit_quietly(labs())
  expect_error(odx_score(model, table), "row 150 of \"hgb\"", class = "odx_error_limit")
  expect_error(odx_score(model, table, colour = 1), "colour", class = "odx_error_option")
  expect_error(odx_report(model, table), "collect\\(\\)", class = "odx_error_argument")
})

test_that("a large message outlasts a pause of Java's", {
  own_folder <- sparklyr::invoke_new(spark, "java.io.File", "/proc/self")
  folder <- sparklyr::invoke(own_folder, "getCanonicalPath")
  signal <- function(name) paste("kill", name, basename(folder))
  system(signal("-STOP"))
  system(paste("(sleep 4;", signal("-CONT"), ")"), wait = FALSE)
  stream <- odx:::patiently(
    spark, sparklyr::invoke_new(spark, "java.io.ByteArrayInputStream", raw(5e7))
  )
  expect_identical(sparklyr::invoke(stream, "available"), 50000000L)
})

test_that("a fit takes all of a small table, and whole patients of a large one", {
  wide <- transform(visits(60L), sex = rep(c("f", "m"), each = 8L))
  table <- dplyr::filter(on_spark(wide), !!quote(hgb > 12))
  expect_identical(
    fit_quietly(dplyr::group_by(table, !!quote(sex)))$bytes,
    fit_quietly(wide[wide$hgb > 12, ], by = "sex")$bytes
  )
  lines <- as_lines(visits(120L, each = 4L))
  lines$patient <- paste0(lines$patient, c("", " ", "\u00a0"))
  expect_match(notes_of(model <- odx_fit(on_spark(lines), max_rows = 1200))[[1L]], "whole patients")
  ids <- trimws(quietly(odx_score(model))$id, whitespace = "[ \u00a0]")
  expect_true(all(base::table(ids) == 20L))
  expect_equal(length(ids), 1200, tolerance = 0.25)
  again <- fit_quietly(on_spark(shuffled(lines)), id = "patient", max_rows = 1200)
  expect_setequal(trimws(quietly(odx_score(again))$id, whitespace = "[ \u00a0]"), ids)
})
