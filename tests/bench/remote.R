# What it costs to fit and score a table that stays in a database or on Spark, against one process
# that holds it in memory. Each runs in a process of its own, on one thread or two Spark tasks.
# Usage: ./run bench . remote. ODX_BENCH_LINES sets the length, and ODX_BENCH_HOSTS the hosts.
support <- new.env()
sys.source("tests/bench/support/records.R", support)
sys.source("tests/spark/connect.R", support)

# Of a process and the children that it has waited for.
cpu_seconds <- function(folder) {
  fields <- strsplit(sub(".*\\) ", "", readLines(file.path(folder, "stat"))), " ")[[1L]]
  sum(as.numeric(fields[12:15])) / 100
}

resident_mb <- function(field) {
  as.numeric(gsub("\\D", "", grep(field, readLines("/proc/self/status"), value = TRUE))) / 1024
}

in_database <- function(driver, folder, file) {
  connection <- DBI::dbConnect(driver, file.path(folder, file))
  if (file == "duckdb") DBI::dbExecute(connection, "SET threads = 1; SET memory_limit = '200MB'")
  list(table = dplyr::tbl(connection, "lines"), options = list(into = "scores"))
}

hosts <- list(
  memory = function(folder) list(table = readRDS(file.path(folder, "lines.rds"))),
  SQLite = function(folder) in_database(RSQLite::SQLite(), folder, "sqlite"),
  DuckDB = function(folder) in_database(duckdb::duckdb(), folder, "duckdb"),
  Spark = function(folder) {
    spark <- support$connect_to_spark(memory = "4g")
    own_folder <- sparklyr::invoke_new(spark, "java.io.File", "/proc/self")
    files <- file.path(folder, "parquet")
    list(
      table = sparklyr::spark_read_parquet(spark, "lines", files, memory = FALSE),
      java = sparklyr::invoke(own_folder, "getCanonicalPath"), spark = spark
    )
  }
)

measure <- function(name, folder) {
  host <- hosts[[name]](folder)
  on.exit(if (!is.null(host$spark)) sparklyr::spark_disconnect(host$spark))
  clocks <- function() {
    cpu <- sum(vapply(c("/proc/self", host$java), cpu_seconds, 0))
    c(cpu = cpu, wall = proc.time()[["elapsed"]])
  }
  timed <- function(code) {
    before <- clocks()
    force(code)
    clocks() - before
  }
  model <- readRDS(file.path(folder, "model.rds"))
  invisible(odx::odx_columns(model))
  gc()
  cat("5", file = "/proc/self/clear_refs") # starts the peak afresh
  arguments <- c(list(model, host$table, threads = 1L), host$options)
  scoring <- timed(scores <- do.call(function(...) odx::odx_score(...), arguments))
  peak <- resident_mb("VmHWM")
  totals <- dplyr::collect(dplyr::summarise(scores,
    flagged = !!quote(sum(as.integer(outlier), na.rm = TRUE)),
    score = !!quote(sum(score, na.rm = TRUE))
  ))
  rm(scores)
  fitting <- timed(support$fit_records(host$table, threads = 1L))
  cat(sprintf(
    "| %s | %.0f | %.0f | %.0f | %.0f | %.0f | %.10g |\n", name, fitting[["cpu"]], scoring[["cpu"]],
    scoring[["wall"]], peak, as.double(totals$flagged), totals$score
  ))
}

write_tables <- function(folder, count, chosen) {
  lines <- support$synthetic_records(count)
  lines$test <- paste0("test", lines$test)
  # As large as the sample that a fit takes of such a table.
  model <- support$fit_records(utils::head(lines, 2.5e6))
  saveRDS(model, file.path(folder, "model.rds"), compress = FALSE)
  # Patients are scattered over the table, as when it is in the order of arrival.
  lines <- lines[order(lines$time %% 20), ]
  rownames(lines) <- NULL
  saveRDS(lines, file.path(folder, "lines.rds"), compress = FALSE)
  if ("Spark" %in% chosen) {
    files <- file.path(folder, "parquet")
    arrow::write_dataset(lines, files, max_rows_per_file = ceiling(count / 8))
  }
  drivers <- list(SQLite = RSQLite::SQLite, DuckDB = duckdb::duckdb)
  for (name in intersect(names(drivers), chosen)) {
    connection <- DBI::dbConnect(drivers[[name]](), file.path(folder, tolower(name)))
    DBI::dbWriteTable(connection, "lines", lines)
    DBI::dbDisconnect(connection, shutdown = TRUE)
  }
}

arguments <- commandArgs(trailingOnly = TRUE)
if (length(arguments) == 2L) {
  measure(arguments[[1L]], arguments[[2L]])
} else {
  count <- as.numeric(Sys.getenv("ODX_BENCH_LINES", "1e7"))
  chosen <- strsplit(Sys.getenv("ODX_BENCH_HOSTS", "memory SQLite DuckDB Spark"), " ")[[1L]]
  write_tables(tempdir(), count, chosen)
  invisible(gc())
  cat(sprintf("\n### %s lines\n\n", format(count, big.mark = ",", scientific = FALSE)))
  cat(
    "| Table in | Fit, CPU s | Score, CPU s | Score, elapsed s | R's peak, MB | Flagged |",
    "Sum of scores |\n"
  )
  cat("|---|---|---|---|---|---|---|\n")
  run <- function(name) system2("Rscript", c("tests/bench/remote.R", name, tempdir()))
  quit(status = max(vapply(chosen, run, 0L)))
}
