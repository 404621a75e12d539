# Turns the pieces in which a table arrives into parts of whole patients, and the results of those
# parts into one.

answer_in_parts <- function(source, job) {
  sink <- result_sink(job, source$connection)
  is_done <- FALSE
  on.exit(if (!is_done) sink$discard())
  count <- max(1, ceiling(source$rows * length(source$names) / part_cells()))
  store <- if (count == 1) memory_store() else file_store(count, job$id)
  on.exit(store$close(), add = TRUE)

  sample <- if (count > 1 && needs_check(job)) check_sample(source)
  source$read(function(piece, rows) {
    store$add(piece, rows)
    if (!is.null(sample)) sample$add(piece, rows)
  })
  if (!is.null(sample)) {
    threads <- job$options[names(job$options) == "threads"]
    job <- with_changes(job, suppressMessages(ask(c_check, job$model, sample$rows(), threads)))
    sample <- NULL
  }

  answered <- holding_notes(with_progress(function(progress) {
    for (number in seq_len(count)) {
      part <- store$part(number)
      if (length(part$rows) > 0L || count == 1) sink$add(part_result(job, part, source$rows))
      progress("answering", number / count)
    }
  }))
  for (text in answered$notes) note(text)
  is_done <- TRUE
  sink$finish()
}

part_result <- function(job, part, table_rows) {
  result <- ask_part(job, part$columns, part$rows)
  # A result that is stored has the table's own time, by which it can be joined.
  carried <- if (is.null(job$into)) job$carried[job$keep] else job$carried
  carried <- c(carried, id = job$id)
  for (name in names(carried)) result[[name]] <- part$columns[[carried[[name]]]][result$row]
  result$row <- part$rows[result$row]
  if (table_rows <= .Machine$integer.max) result$row <- as.integer(result$row)
  result
}

# From 0 to 1, and the same for all rows of a patient.
row_places <- function(piece, rows, id) {
  ids <- if (!is.null(id)) piece[[id]]
  places <- rep(NA_real_, length(rows))
  if (is.character(ids) || is.factor(ids)) {
    distinct <- unique(ids)
    places <- relay(.Call(c_patient_places, as.character(distinct)))[match(ids, distinct)]
  } else if (!is.null(ids)) {
    if (!is_usable(ids)) refuse_column(id, ids)
    places <- relay(.Call(c_patient_places, if (is.double(ids)) ids else as.double(ids)))
  }
  alone <- which(is.na(places))
  places[alone] <- (rows[alone] * golden_ratio) %% 1
  places
}

# bit64 4.8 ignores an index that comes through lapply's dots.
take_rows <- function(piece, rows) lapply(piece, function(column) column[rows])

check_sample <- function(source) {
  share <- check_share(source$rows, length(source$names))
  pieces <- list()
  positions <- double()
  add <- function(piece, rows) {
    taken <- which(row_places(piece, rows, NULL) < share)
    pieces[[length(pieces) + 1L]] <<- take_rows(piece, taken)
    positions <<- c(positions, rows[taken])
  }
  list(add = add, rows = function() structure(bind_pieces(pieces), odx_rows = positions))
}

# A store is a list of `add(piece, rows)`, `part(number)` and `close()`.
memory_store <- function() {
  pieces <- list()
  part <- function(number) {
    columns <- bind_pieces(pieces)
    list(columns = columns, rows = seq_len(nrow(columns)))
  }
  add <- function(piece, rows) pieces[[length(pieces) + 1L]] <<- piece
  list(add = add, part = part, close = function() NULL)
}

# One file a part, in a folder that only the user can read. A part keeps the table's order.
file_store <- function(count, id) {
  folder <- tempfile("odx-parts-", tempdir(check = TRUE))
  on_disk(dir.create(folder, mode = "0700"))
  slices <- integer(count)
  specimens <- list()
  add <- function(piece, rows) {
    specimens[[length(specimens) + 1L]] <<- lapply(piece, first_value)
    numbers <- as.integer(row_places(piece, rows, id) * count) + 1L
    by_part <- split(seq_along(rows), numbers)
    for (number in as.integer(names(by_part))) {
      taken <- by_part[[as.character(number)]]
      slice <- list(columns = take_rows(piece, taken), rows = rows[taken])
      with_file(file.path(folder, number), "ab", function(to) serialize(slice, to, xdr = FALSE))
      slices[[number]] <<- slices[[number]] + 1L
    }
  }
  part <- function(number) {
    if (slices[[number]] == 0L) {
      return(NULL)
    }
    # Each part gets the types of the whole table, also where it has no value.
    specimens <<- list(bind_pieces(specimens))
    read <- with_file(file.path(folder, number), "rb", function(from) {
      lapply(seq_len(slices[[number]]), function(i) unserialize(from))
    })
    unlink(file.path(folder, number))
    list(
      columns = bind_pieces(c(list(take_rows(specimens[[1L]], 0L)), lapply(read, `[[`, "columns"))),
      rows = unlist(lapply(read, `[[`, "rows"))
    )
  }
  list(add = add, part = part, close = function() unlink(folder, recursive = TRUE))
}

first_value <- function(column) if (all(is.na(column))) NA else column[which.min(is.na(column))]

with_file <- function(path, mode, use) {
  on_disk({
    connection <- file(path, mode)
    tryCatch(use(connection), finally = close(connection))
  })
}

# R only warns of some failures, such as a full disk.
on_disk <- function(code) {
  refuse <- function(condition) {
    abort(
      "io", "the table's parts could not be kept in ", tempdir(), " (", conditionMessage(condition),
      "): make room there, or start R with TMPDIR set to another folder"
    )
  }
  outcome <- tryCatch(list(code), error = identity, warning = identity)
  if (inherits(outcome, "condition")) refuse(outcome) else outcome[[1L]]
}

bind_pieces <- function(pieces) {
  names <- names(pieces[[1L]])
  columns <- lapply(seq_along(names), function(j) bind_column(lapply(pieces, .subset2, j)))
  list2DF(stats::setNames(columns, names))
}

# A driver may give each piece the narrowest type that holds it, and any type to one without values.
bind_column <- function(pieces) {
  if (length(pieces) == 1L) {
    return(pieces[[1L]])
  }
  if (length(unique(lapply(pieces, class))) > 1L) {
    is_blank <- vapply(pieces, function(piece) length(piece) > 0L && all(is.na(piece)), NA)
    is_empty <- lengths(pieces) == 0L & vapply(pieces, is.logical, NA)
    typed <- !is_blank & !is_empty
    if (!any(typed)) typed[[1L]] <- TRUE
    pieces[typed] <- in_one_type(pieces[typed])
    pieces[!typed] <- lapply(lengths(pieces[!typed]), missing_like, pieces[typed][[1L]])
  }
  do.call(c, unname(pieces))
}

in_one_type <- function(pieces) {
  has <- function(class) any(vapply(pieces, inherits, NA, class))
  if (length(unique(lapply(pieces, class))) == 1L) {
    pieces
  } else if (has(c("character", "factor"))) {
    lapply(pieces, as.character)
  } else if (has("POSIXct")) {
    lapply(pieces, as_time, .POSIXct(double(), "UTC"))
  } else if (has("integer64") && !has("numeric")) {
    lapply(pieces, bit64::as.integer64)
  } else {
    lapply(pieces, as.double)
  }
}

missing_like <- function(count, column) {
  # Its `[` takes NA for a position.
  if (inherits(column, "integer64")) {
    return(bit64::as.integer64(rep(NA, count)))
  }
  column[rep(NA_integer_, count)]
}

# The order that odx_cells gives to the findings of one table; see docs/findings.md.
surest_first <- function(found, model) {
  sureness <- ifelse(found$kind %in% "limit", Inf, found$evidence)
  sureness[is.na(sureness) | is.na(found$kind)] <- -Inf
  ranked <- order(-sureness, found$row)
  is_finding <- !is.na(found$kind[ranked])
  findings <- ranked[is_finding]
  codes <- lapply(found[pile_columns(found, model)], function(x) match(x[findings], x[findings]))
  pile <- do.call(paste, unname(codes))
  pile <- match(pile, pile)
  follows <- duplicated(pile) & tabulate(pile)[pile] >= least_pile
  c(findings[order(found$kind[findings] == "extreme", follows)], ranked[!is_finding])
}
