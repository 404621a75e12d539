# A sparklyr table as a source (see remote.R). Spark parts it by patient, and an R process on an
# executor answers for each partition in one call. Between Spark and R, the columns go under names
# such as c1, and in types that no time zone or release of sparklyr changes.

# Each partition starts an R process and loads the model, so it holds more than a part elsewhere.
parts_a_partition <- 2

spark_source <- function(table, names) {
  for (package in c("sparklyr", "arrow")) need_package(package, "a table on Spark")
  frame <- sparklyr::spark_dataframe(table)
  types <- spark_types(frame)[names]
  for (name in names[!spark_kind(types) %in% names(spark_readers)]) {
    note("Set aside: ", quoted(name), " (a column of the type ", types[[name]], ").")
  }
  types <- types[spark_kind(types) %in% names(spark_readers)]
  spark <- list(
    connection = sparklyr::spark_connection(table), types = types,
    aliases = stats::setNames(paste0("c", seq_along(types)), names(types))
  )
  frame <- select_sql(frame, paste(backticked(names(types)), "AS", spark$aliases))
  spark$rows <- as.double(sparklyr::invoke(frame, "count"))
  spark$frame <- through_view(frame, sparklyr::sdf_with_sequential_id, id = "position")
  list(
    rows = spark$rows, names = names(types), close = function() NULL,
    sample = function(share, id) spark_sample(spark, share, id),
    check = function(model, options) spark_check(spark, model, options),
    answer = function(job) spark_answer(spark, job)
  )
}

spark_types <- function(frame) {
  fields <- sparklyr::invoke(sparklyr::invoke(frame, "schema"), "fields")
  ask <- function(...) vapply(fields, function(field) sparklyr::invoke(field, "%>%", ...), "")
  stats::setNames(ask(list("dataType"), list("catalogString")), as_utf8(ask(list("name"))))
}

spark_kind <- function(types) sub("[(<].*", "", types)

backticked <- function(names) paste0("`", gsub("`", "``", names, fixed = TRUE), "`")

select_sql <- function(frame, columns) {
  sparklyr::invoke(frame, "selectExpr", as.list(unname(columns)))
}

spark_column <- function(spark, sql) {
  sparklyr::invoke_static(spark$connection, "org.apache.spark.sql.functions", "expr", sql)
}

# For a function of sparklyr that returns a table, whose view would stay in the session's catalog.
through_view <- function(frame, transform, ...) {
  table <- transform(frame, ...)
  on.exit(drop_view(table))
  sparklyr::spark_dataframe(table)
}

drop_view <- function(table) {
  session <- sparklyr::spark_session(sparklyr::spark_connection(table))
  name <- as.character(dbplyr::remote_name(table))
  sparklyr::invoke(session, "%>%", list("catalog"), list("dropTempView", name))
}

# For each type, the SQL by which R reads it.
spark_readers <- c(
  boolean = "%s", string = "%s", int = "%s", bigint = "%s", double = "%s",
  tinyint = "int(%s)", smallint = "int(%s)", float = "double(%s)", decimal = "double(%s)",
  char = "string(%s)", varchar = "string(%s)", void = "boolean(%s)",
  date = "unix_date(%s)", timestamp = "double(%s)",
  timestamp_ntz = "double(timestamp(concat(string(%s), 'Z')))"
)

read_sql <- function(spark) {
  paste(sprintf(spark_readers[spark_kind(spark$types)], spark$aliases), "AS", spark$aliases)
}

# The columns that read_sql() gave, under their own names and in R's types.
from_spark <- function(rows, types) {
  columns <- Map(function(alias, kind) {
    values <- rows[[alias]] %||% logical()
    switch(kind,
      date = .Date(as.double(values)),
      timestamp = ,
      timestamp_ntz = .POSIXct(as.double(values), "UTC"),
      values
    )
  }, paste0("c", seq_along(types)), spark_kind(types))
  list2DF(stats::setNames(columns, names(types)))
}

# As row_places(). Spark cannot ask the core, so ids are compared without whatever is no letter or
# digit at their ends. That may put two patients in one place, but never one patient in two.
place_sql <- function(spark, id) {
  by_row <- sprintf("pmod(position * %.17gD, 1D)", golden_ratio)
  if (is.null(id)) {
    return(by_row)
  }
  column <- spark$aliases[[id]]
  key <- column
  is_missing <- paste(column, "IS NULL")
  if (spark_kind(spark$types[[id]]) %in% c("string", "char", "varchar")) {
    # The core also takes Hangul's fillers for blanks, though they count as letters.
    blank <- "(?:[^\\p{L}\\p{N}]|[\\u115F\\u1160\\u3164\\uFFA0])"
    key <- sprintf("regexp_replace(%s, r'^%s+|(\\.0+)?%s*$', '')", column, blank, blank)
    is_missing <- sprintf("%s OR trim(%s) IN ('', 'NA', 'NULL', 'null')", is_missing, column)
  }
  sprintf("if(%s, %s, pmod(xxhash64(%s), 1000000000000L) / 1e12)", is_missing, by_row, key)
}

sampled_frame <- function(spark, share, id) {
  frame <- spark$frame
  if (share < 1) {
    frame <- sparklyr::invoke(frame, "where", sprintf("%s < %.17gD", place_sql(spark, id), share))
  }
  select_sql(frame, c("position", read_sql(spark)))
}

spark_sample <- function(spark, share, id) {
  rows <- patiently(spark$connection, collect_frame(sampled_frame(spark, share, id)))
  list2DF(take_rows(from_spark(rows, spark$types), order(as.double(rows[["position"]]))))
}

# Without Arrow, which sparklyr uses only if it is attached, 64-bit integers would be rounded.
collect_frame <- function(frame) {
  if (!"package:arrow" %in% search()) {
    attachNamespace("arrow", pos = length(search()))
    on.exit(detach("package:arrow"))
  }
  sparklyr::sdf_collect(frame)
}

spark_check <- function(spark, model, options) {
  blank <- from_spark(list(), spark$types)
  job <- list(verb = "check", model = model, options = options)
  of_no_rows <- ask(c_check, model, blank, options)
  if (spark$rows == 0) {
    return(of_no_rows)
  }
  job$empty <- of_no_rows[0L, ]
  sample <- sampled_frame(spark, check_share(spark$rows, length(spark$types)), NULL)
  answered <- on_executors(spark, sparklyr::invoke(sample, "repartition", 1L), job)
  on.exit(sparklyr::invoke(answered$cached, "unpersist"))
  problems <- collect_frame(answered$frame)
  if (nrow(problems) == 0L) {
    return(job$empty)
  }
  problems <- problems[order(problems$place), paste0("r", seq_along(job$empty))]
  list2DF(stats::setNames(as.list(problems), names(job$empty)))
}

spark_answer <- function(spark, job) {
  if (!is.null(job$into)) {
    abort("option", "on Spark the result is a Spark table: write it with spark_write_table()")
  }
  for (name in setdiff(job$carried, names(spark$types))) {
    abort("data", "column ", quoted(name), " must hold one number, date or text in each row")
  }
  count <- max(1, ceiling(spark$rows * length(spark$types) / (parts_a_partition * part_cells())))
  if (count > 1 && needs_check(job)) {
    threads <- job$options[names(job$options) == "threads"]
    job <- with_changes(job, suppressMessages(spark_check(spark, job$model, threads)))
  }
  place <- spark_column(spark, place_sql(spark, job$id))
  parted <- sparklyr::invoke(spark$frame, "repartition", as.integer(count), list(place))
  names <- union(names(job$empty), job$keep)
  aliases <- paste0("r", seq_along(names))
  is_carried <- names %in% names(job$carried)
  sources <- job$carried[names[is_carried]]
  ways <- lapply(spark$types[sources], carrying_sql)
  way <- function(part) vapply(ways, `[[`, "", part)
  job$empty[names[is_carried]] <- lapply(way("type"), vector)
  sent <- sprintf("%s AS %s", sprintf(way("out"), spark$aliases[sources]), aliases[is_carried])
  frame <- on_executors(spark, select_sql(parted, c("position", read_sql(spark), sent)), job)$frame

  if (job$verb == "cells") frame <- spark_surest_first(spark, frame, job)
  values <- aliases
  values[is_carried] <- sprintf(way("back"), aliases[is_carried])
  values[names == "row"] <- sprintf("bigint(%s)", aliases[names == "row"])
  sparklyr::sdf_register(select_sql(frame, paste(values, "AS", backticked(names))))
}

# How a column goes through R and comes back as it was: the SQL each way, and R's type between.
carrying_sql <- function(type) {
  same <- c(boolean = "logical", string = "character", int = "integer", double = "double")
  if (type %in% names(same)) {
    c(out = "%s", type = same[[type]], back = "%s")
  } else if (type == "date") {
    c(out = "unix_date(%s)", type = "integer", back = "date_from_unix_date(%s)")
  } else if (type == "timestamp") {
    c(out = "string(unix_micros(%s))", type = "character", back = "timestamp_micros(bigint(%s))")
  } else {
    c(out = "string(%s)", type = "character", back = paste0("CAST(%s AS ", type, ")"))
  }
}

# As surest_first().
spark_surest_first <- function(spark, frame, job) {
  alias <- function(names) paste0("r", match(names, names(job$empty)))
  kind <- alias("kind")
  sureness <- sprintf(
    "CASE WHEN %s = 'limit' THEN double('inf') WHEN %s IS NOT NULL THEN %s END",
    kind, kind, alias("evidence")
  )
  ties <- c(alias("row"), "place")
  # Ordinary cells are in no pile, and would make huge ones.
  pile <- toString(c(
    alias(pile_columns(job$empty, job$model)), sprintf("if(%s IS NULL, %s, 0)", kind, alias("row"))
  ))
  follows <- sprintf(
    "row_number() OVER (PARTITION BY %s ORDER BY %s) > 1 AND count(*) OVER (PARTITION BY %s) >= %d",
    pile, toString(c(paste(sureness, "DESC NULLS LAST"), ties)), pile, least_pile
  )
  frame <- select_sql(frame, c("*", sprintf(
    "if(%s IS NULL, 4, 2 * int(%s = 'extreme') + int(%s)) AS tier", kind, kind, follows
  )))
  descending <- sparklyr::invoke(spark_column(spark, sureness), "desc_nulls_last")
  columns <- lapply(c("tier", ties), spark_column, spark = spark)
  sparklyr::invoke(frame, "sort", append(columns, list(descending), 1L))
}

# Runs the job now, on each partition of `frame`, and signals its notes and errors here. Gives the
# results as `frame`, with the columns r1, r2, ... and `place`, and all that Spark has `cached`.
on_executors <- function(spark, frame, job) {
  job$types <- spark$types
  job$schema <- vapply(job$empty, function(column) {
    if (is.object(column)) "character" else typeof(column)
  }, "")
  job$schema[names(job$schema) == "row"] <- "double"
  columns <- c(
    stats::setNames(job$schema, paste0("r", seq_along(job$schema))),
    place = "integer", signal = "character", text = "character"
  )
  # Spark runs a task on each core already.
  job$options$threads <- job$options$threads %||% 1L
  job$model <- ship_model(spark$connection, job$model)
  input <- sparklyr::sdf_register(frame)
  on.exit(drop_view(input))
  # Arrow's batches would part a patient, so a partition is one batch.
  output <- patiently(spark$connection, through_view(
    input, sparklyr::spark_apply, answer_partition,
    columns = columns, context = job, memory = FALSE, arrow = TRUE,
    arrow_max_records_per_batch = .Machine$integer.max
  ))
  cached <- sparklyr::invoke(output, "persist")
  is_done <- FALSE
  on.exit(if (!is_done) sparklyr::invoke(cached, "unpersist"), add = TRUE)
  signals <- sparklyr::invoke(cached, "where", "signal IS NOT NULL")
  signals <- collect_frame(sparklyr::invoke(select_sql(signals, c("signal", "text")), "distinct"))
  for (i in order(signals[["signal"]] != "note", as.character(signals[["text"]]))) {
    text <- signals$text[[i]]
    if (signals$signal[[i]] == "note") note(text) else abort(signals$signal[[i]], text)
  }
  is_done <- TRUE
  list(frame = sparklyr::invoke(cached, "where", "signal IS NULL"), cached = cached)
}

# Java would keep a copy of the job for each task, so the model goes as a file. Spark may fetch that
# again for as long as it runs. sparklyr starts an executor's R in the folder of such files.
ship_model <- function(connection, model) {
  draft <- tempfile()
  saveRDS(model, draft, compress = FALSE)
  name <- paste0("odx-", tools::md5sum(draft), ".rds")
  path <- file.path(tempdir(), name)
  if (file.exists(path)) unlink(draft) else file.rename(draft, path)
  sparklyr::invoke(sparklyr::spark_context(connection), "addFile", path)
  name
}

# sparklyr's sockets time out after a second. If Java pauses that long while R sends it a result,
# R drops the rest of the message, and the two wait for each other for ever.
socket_patience <- 3600L

patiently <- function(connection, code) {
  if (inherits(connection$backend, "sockconn")) {
    before <- socketTimeout(connection$backend, socket_patience)
    on.exit(socketTimeout(connection$backend, before))
  }
  code
}

# This runs on an executor. A note or an error goes back as a row, or Spark would bury it in a log.
answer_partition <- function(rows, job) {
  connections <- lapply(getAllConnections(), getConnection)
  for (socket in connections[vapply(connections, inherits, NA, "sockconn")]) {
    socketTimeout(socket, socket_patience)
  }
  job$model <- readRDS(job$model)
  answered <- tryCatch(holding_notes(partition_result(rows, job)), odx_error = identity)
  if (inherits(answered, "odx_error")) {
    result <- job$empty
    signal <- sub("^odx_error_", "", class(answered)[[1L]])
    text <- conditionMessage(answered)
  } else {
    result <- answered$value
    text <- answered$notes
    signal <- rep("note", length(text))
  }
  blanks <- rep(NA, nrow(result))
  columns <- Map(function(column, type) {
    if (is.object(column)) column <- as.character(column)
    c(as.vector(column, type), rep(NA, length(text)))
  }, as.list(result)[names(job$schema)], job$schema)
  names(columns) <- paste0("r", seq_along(columns))
  list2DF(c(columns, list(
    place = seq_len(nrow(result) + length(text)),
    signal = as.character(c(blanks, signal)), text = as.character(c(blanks, text))
  )))
}

partition_result <- function(rows, job) {
  positions <- as.double(rows$position)
  order <- order(positions)
  part <- list2DF(take_rows(from_spark(rows, job$types), order))
  result <- ask_part(job, part, positions[order])
  if (job$verb != "check") {
    taken <- order[result$row]
    for (name in names(job$carried)) {
      result[[name]] <- rows[[paste0("r", match(name, names(job$schema)))]][taken]
    }
    result$row <- positions[taken]
  }
  result
}
