# Reads tables and cases as JSON on standard input, and writes each step's result as JSON.
unpacked <- function(column) {
  cells <- unlist(lapply(column[[1L]], function(cell) if (is.null(cell)) NA else cell))
  if (names(column) == "doubles") as.numeric(cells) else cells
}

packed <- function(cells) {
  if (is.double(cells)) {
    list(doubles = ifelse(is.na(cells), NA, sprintf("%a", cells)))
  } else {
    list(cells = cells)
  }
}

as_data_frame <- function(table) {
  frame <- list2DF(lapply(table, unpacked))
  frame$diagnosis <- factor(frame$diagnosis)
  frame
}

run_step <- function(verb, table, options, model, tables) {
  if (verb == "save") saveRDS(model, paste0(table, ".rds"))
  if (verb %in% c("save", "load")) {
    return(readRDS(paste0(table, ".rds")))
  }
  inputs <- c(if (!is.null(model)) list(model), unname(tables[table]))
  suppressMessages(do.call(getExportedValue("odx", paste0("odx_", verb)), c(inputs, options)))
}

run_case <- function(steps, tables) {
  model <- NULL
  lapply(steps, function(step) {
    result <- run_step(step[[1L]], step[[2L]], step[[3L]], model, tables)
    if (is.data.frame(result)) {
      return(lapply(result, packed))
    }
    model <<- result
    list()
  })
}

given <- jsonlite::parse_json(file("stdin"))
results <- lapply(given$cases, run_case, lapply(given$tables, as_data_frame))
writeLines(jsonlite::toJSON(results, na = "null"), useBytes = TRUE)
