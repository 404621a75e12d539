# A Spark on this machine alone, which listens on no other address.
connect_to_spark <- function(master = "local[2]", memory = "2g") {
  Sys.setenv(SPARK_LOCAL_IP = "127.0.0.1", SPARK_SCALA_VERSION = "2.12")
  config <- sparklyr::spark_config()
  config[c("spark.driver.host", "spark.driver.bindAddress")] <- "127.0.0.1"
  config$sparklyr.gateway.address <- "127.0.0.1"
  config$spark.ui.enabled <- "false"
  config$sparklyr.connect.enablehivesupport <- FALSE
  config$sparklyr.apply.packages <- FALSE
  config$sparklyr.connect.timeout <- 300
  config$spark.sql.warehouse.dir <- tempfile()
  config$spark.sql.shuffle.partitions <- 4L
  config[["sparklyr.shell.driver-memory"]] <- memory
  # It warns that there is no web page.
  suppressWarnings(sparklyr::spark_connect(master, config = config))
}

# By way of a Parquet file, which keeps every type, split into several partitions.
copy_to_spark <- function(connection, frame, name = basename(tempfile("table"))) {
  file <- tempfile(fileext = ".parquet")
  arrow::write_parquet(frame, file, chunk_size = ceiling(max(1, nrow(frame)) / 4))
  sparklyr::invoke(
    sparklyr::spark_session(connection), "%>%",
    list("read"), list("parquet", file), list("createOrReplaceTempView", name)
  )
  dplyr::tbl(connection, name)
}
