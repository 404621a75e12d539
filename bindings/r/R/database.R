# A dbplyr table as a source (see remote.R). It is read from first row to last, a piece at a time,
# and parted on this side: no database compares ids as the core does, and one that is read-only or
# has no index serves as well as any.

database_source <- function(table, names) {
  need_package("dbplyr", "a table in a database")
  own_names <- as.character(dplyr::tbl_vars(table))
  reader <- database_reader(dplyr::select(table, dplyr::all_of(
    own_names[match(names, as_utf8(own_names))]
  )))
  source <- list(rows = reader$rows, names = names, close = reader$close)
  source$connection <- dbplyr::remote_con(table)

  # Calls `use` with each piece and the positions of its rows. An empty table is one piece.
  source$read <- function(use) {
    done <- 0
    with_progress(function(progress) {
      reader$read(ceiling(part_cells() / length(names)), function(piece) {
        rows <- done + seq_len(nrow(piece))
        done <<- done + nrow(piece)
        use(table_columns(stats::setNames(piece, names), "newdata"), rows)
        progress("reading", done / max(1, source$rows))
      })
    })
  }
  source$sample <- function(share, id) {
    pieces <- list()
    source$read(function(piece, rows) {
      if (share < 1) piece <- take_rows(piece, which(row_places(piece, rows, id) < share))
      pieces[[length(pieces) + 1L]] <<- piece
    })
    bind_pieces(pieces)
  }
  source$check <- function(model, options) {
    sample <- check_sample(source)
    source$read(sample$add)
    ask(c_check, model, sample$rows(), options)
  }
  source$answer <- function(job) answer_in_parts(source, job)
  source
}

# A list of `rows`, `read(size, use)` and `close()`.
database_reader <- function(table) {
  connection <- dbplyr::remote_con(table)
  query <- as.character(dbplyr::remote_query(table))
  columns <- as.character(DBI::dbQuoteIdentifier(connection, as.character(dplyr::tbl_vars(table))))
  if (inherits(connection, "duckdb_connection")) {
    return(duckdb_reader(connection, query, length(columns)))
  }
  if (inherits(connection, "SQLiteConnection")) {
    query <- with_text_as_text(connection, query, columns)
  }
  # dbplyr warns that the count does not need the table's order.
  count <- suppressWarnings(dplyr::collect(dplyr::summarise(table, rows = dplyr::n())))
  read <- function(size, use) {
    result <- DBI::dbSendQuery(connection, query)
    on.exit(DBI::dbClearResult(result))
    repeat {
      piece <- DBI::dbFetch(result, n = min(size, .Machine$integer.max))
      use(piece)
      if (nrow(piece) == 0L || DBI::dbHasCompleted(result)) break
    }
  }
  list(rows = as.double(count[[1L]]), read = read, close = function() NULL)
}

# SQLite may hold "<0.5" among numbers, which RSQLite would read as 0. It does so to any text in a
# column that is declared numeric, after a piece that had no value. As text, the core reads it all.
with_text_as_text <- function(connection, query, columns) {
  select <- function(columns) paste0("SELECT ", toString(columns), " FROM (", query, "\n)")
  is_mixed <- paste(
    "max(typeof(%1$s) = 'text') OR",
    "max(typeof(%1$s) = 'blob') AND max(typeof(%1$s) IN ('integer', 'real'))"
  )
  has_text <- DBI::dbGetQuery(connection, select(sprintf(is_mixed, columns)))
  # An id that is stored as 42.0 is still 42.
  as_text <- paste(
    "CAST(CASE WHEN typeof(%1$s) = 'real' AND %1$s = CAST(%1$s AS INTEGER)",
    "THEN CAST(%1$s AS INTEGER) ELSE %1$s END AS TEXT)"
  )
  select(ifelse(unlist(has_text) %in% 1L, sprintf(as_text, columns), columns))
}

# DuckDB's driver brings a whole result into R before the first fetch. A temporary table stays
# within DuckDB's own memory limit, and a read-only connection may have one.
duckdb_reader <- function(connection, query, width) {
  copy <- basename(tempfile("odx_"))
  close <- function() DBI::dbExecute(connection, paste("DROP TABLE IF EXISTS", copy))
  # Under their own names, a column could hide the rowid.
  columns <- toString(paste0("c", seq_len(width)))
  rows <- as.double(DBI::dbExecute(connection, sprintf(
    "CREATE TEMPORARY TABLE %s AS SELECT * FROM (%s\n) AS q(%s)", copy, query, columns
  )))
  # Within a transaction, rowids do not start at 0, and are too large for a double.
  first <- DBI::dbGetQuery(
    connection, paste("SELECT CAST(coalesce(min(rowid), 0) AS TEXT) FROM", copy)
  )[[1L]]
  read <- function(size, use) {
    size <- min(size, max(1, rows))
    for (done in seq(0, max(0, rows - 1), by = size)) {
      use(DBI::dbGetQuery(connection, sprintf(
        "SELECT * FROM %s WHERE rowid >= %s + %.0f AND rowid < %s + %.0f ORDER BY rowid",
        copy, first, done, first, done + size
      )))
    }
  }
  list(rows = rows, read = read, close = close)
}

# Where the results of the parts go: a list of `add(result)`, `finish()` and `discard()`.
result_sink <- function(job, connection) {
  if (is.null(job$into)) {
    return(memory_sink(job))
  }
  if (is.function(job$into)) {
    return(list(add = job$into, finish = function() invisible(), discard = function() NULL))
  }
  if (!(is_string(job$into) && !is.object(job$into)) && !inherits(job$into, "Id")) {
    abort("option", "`into` must be the name of a new table, a DBI::Id(), or a function")
  }
  table_sink(job$into, connection)
}

memory_sink <- function(job) {
  results <- list()
  finish <- function() {
    whole <- bind_pieces(results)
    if (length(results) == 1L) {
      return(whole)
    }
    results <<- NULL
    order <- if (job$verb == "cells") surest_first(whole, job$model) else order(whole$row)
    for (j in seq_along(whole)) whole[[j]] <- whole[[j]][order]
    whole
  }
  add <- function(result) results[[length(results) + 1L]] <<- result
  list(add = add, finish = finish, discard = function() NULL)
}

table_sink <- function(name, connection) {
  if (DBI::dbExistsTable(connection, name)) {
    abort("option", "the table that `into` names is there already: drop it, or give another name")
  }
  write <- function(how, rows, ...) {
    tryCatch(how(connection, name, rows, ...), error = function(error) {
      abort(
        "io", "the table that `into` names could not be written (", conditionMessage(error),
        "). To write the results elsewhere, give a function as `into`."
      )
    })
  }
  # A connection that cannot write is found out before the table is read.
  write(DBI::dbCreateTable, data.frame(row = integer()))
  is_first <- TRUE
  add <- function(result) {
    for (j in which(vapply(result, is.factor, NA))) result[[j]] <- as.character(result[[j]])
    write(DBI::dbWriteTable, result, overwrite = is_first, append = !is_first, row.names = FALSE)
    is_first <<- FALSE
  }
  list(
    add = add, finish = function() dplyr::tbl(connection, name),
    discard = function() try(DBI::dbRemoveTable(connection, name), silent = TRUE)
  )
}
