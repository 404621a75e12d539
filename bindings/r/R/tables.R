# Any table as a named list of the vectors that the compiled code takes. Nothing is copied for a
# data frame of ordinary columns.

table_columns <- function(data, argument) {
  refuse_lazy(data, argument)
  if (inherits(data, "lm")) {
    abort(
      "argument", "`", argument, "` is a fitted model, not a table: give its formula and its ",
      "table, as in odx_influence(formula(fit), table)"
    )
  }
  if (is_string(data) && !is.matrix(data)) {
    abort(
      "argument", "`", argument, "` must be a data frame or a matrix, not text: to use a file, ",
      "read it first, as in read.csv(", encodeString(data, quote = '"'), ")"
    )
  }
  if (is.list(data) && !is.null(names(data))) {
    return(flatten_columns(with_utf8_names(.subset(data, seq_along(names(data))))))
  }
  if (is.matrix(data) && is.atomic(data)) {
    return(matrix_columns(data, colnames(data) %||% paste0("V", seq_len(ncol(data)))))
  }
  abort("argument", "`", argument, "` must be a data frame or a matrix, not ", class(data)[[1L]])
}

# One row of a matrix loses its dimensions and keeps its names.
vector_as_row <- function(values) {
  if (is.null(names(values))) {
    abort("argument", "`newdata` must be a table, or values with names; for rows, write `rows = `")
  }
  as.list(values)
}

matrix_columns <- function(cells, names) {
  cells <- unclass(cells)
  rownames(cells) <- NULL
  stats::setNames(lapply(seq_len(ncol(cells)), function(j) cells[, j]), as_utf8(names))
}

# A matrix or a data frame inside a table becomes columns, named as R prints them.
flatten_columns <- function(columns) {
  for (column in columns) {
    if (length(attr(column, "dim")) == 2L || inherits(column, "data.frame")) {
      return(do.call(c, unname(Map(spread_column, columns, names(columns)))))
    }
  }
  columns
}

spread_column <- function(column, name) {
  if (length(dim(column)) != 2L) {
    return(stats::setNames(list(column), name))
  }
  parts <- sprintf("%s.%s", name, as_utf8(colnames(column)) %||% seq_len(ncol(column)))
  if (is.data.frame(column)) {
    return(flatten_columns(stats::setNames(as.list(column), parts)))
  }
  matrix_columns(column, if (ncol(column) == 1L) name else parts)
}

is_usable <- function(column) {
  is.atomic(column) && !is.complex(column) && !is.raw(column) || inherits(column, "POSIXlt")
}

# The columns to fit on. Those that cannot be measured are left out, with a note.
training_columns <- function(columns, options) {
  usable <- vapply(columns, is_usable, NA)
  named <- unlist(options[c("features", role_options, "response")])
  for (name in names(columns)[!usable]) {
    if (name %in% named) refuse_column(name, columns[[name]])
    note("Set aside: ", quoted(name), " (a ", typeof(columns[[name]]), " column).")
  }
  lapply(columns[usable], function(column) {
    if (is_coded_category(column)) code_factor(plain_column(column)) else plain_column(column)
  })
}

# The columns of new rows. `wanted` names those that the model reads.
new_columns <- function(newdata, wanted, types, about) {
  if (is.atomic(newdata) && is.null(dim(newdata))) newdata <- vector_as_row(newdata)
  columns <- table_columns(newdata, "newdata")
  # If one is absent, the core may find the cause among the others.
  if (!anyNA(match(wanted, names(columns)))) columns <- columns[names(columns) %in% wanted]
  for (j in which(names(columns) %in% about$time)) {
    columns[[j]] <- on_model_clock(columns[[j]], types[[about$time]], about$time_is_day)
  }
  for (j in rev(seq_along(columns))) {
    column <- columns[[j]]
    if (is.object(column) || !is_usable(column)) {
      name <- names(columns)[[j]]
      columns[[j]] <- new_column(column, name, name %in% wanted, types[[name]])
    }
  }
  columns
}

# The core knows no zone but UTC. So an instant becomes its own day for a model of days, and a
# clock's reading becomes an instant in the zone of the training rows.
on_model_clock <- function(times, type, is_day) {
  zone <- if (inherits(type, "POSIXct")) c(attr(type, "tzone"), "")[[1L]] else "UTC"
  if (inherits(times, "POSIXt")) {
    return(if (isTRUE(is_day)) as.Date(as.POSIXlt(times)) else times)
  }
  if (isTRUE(is_day) || zone == "UTC" || !inherits(times, c("Date", "character", "factor"))) {
    return(times)
  }
  distinct <- unique(times)
  text <- as.character(distinct)
  form <- "^\\d{4}[-/]\\d\\d[-/]\\d\\d([ T]\\d\\d:\\d\\d(:\\d\\d([.]\\d+)?)?)?$"
  is_reading <- grepl(form, text, useBytes = TRUE)
  if (!any(is_reading)) {
    return(times)
  }
  readings <- chartr("T/", " -", text[is_reading])
  readings <- paste0(readings, substring("0000-00-00 00:00:00", nchar(readings) + 1L))
  instants <- as.POSIXct(readings, zone, format = "%Y-%m-%d %H:%M:%S")
  utc <- paste0(format(instants, "%Y-%m-%d %H:%M:%S", tz = "UTC"), substring(readings, 20L))
  text[is_reading] <- ifelse(is.na(instants), text[is_reading], utc)
  text[match(times, distinct)]
}

# NULL for a column that is to be left out.
new_column <- function(column, name, is_wanted, type) {
  if (!is_usable(column)) {
    return(if (is_wanted) refuse_column(name, column))
  }
  if (inherits(column, "difftime") && is_wanted) {
    if (!inherits(type, "difftime")) {
      abort(
        "data", "column ", quoted(name), " is a difftime, and the model has no record of its ",
        "unit: give it as numbers in the unit of the training rows, with as.numeric(x, units = )"
      )
    }
    units(column) <- units(type)
  }
  plain_column(column)
}

refuse_column <- function(name, column) {
  abort(
    "data", "column ", quoted(name), " is a ", typeof(column), " column: it must hold one number, ",
    "date or text in each row"
  )
}

seconds_a_day <- 86400

plain_column <- function(column) {
  if (!is.object(column) || inherits(column, "integer64")) {
    column
  } else if (is.factor(column)) {
    if (anyNA(levels(column))) factor(column, exclude = NA) else column
  } else if (inherits(column, "Date")) {
    .Date(as.double(unclass(column)))
  } else if (inherits(column, "POSIXt")) {
    .Date(as.double(as.POSIXct(column)) / seconds_a_day)
  } else if (isS4(column)) {
    as.numeric(column)
  } else {
    without_declared_missing(column)
  }
}

# The bare values. Those that a file from SPSS declares missing become NA.
without_declared_missing <- function(column) {
  values <- as.vector(unclass(column))
  range <- attr(column, "na_range", exact = TRUE)
  values[values %in% attr(column, "na_values", exact = TRUE)] <- NA
  if (!is.null(range)) values[which(values >= range[[1L]] & values <= range[[2L]])] <- NA
  values
}

# Whether a vector from haven has a label for every value, as a category has and a measurement
# has not.
is_coded_category <- function(column) {
  inherits(column, "haven_labelled") &&
    all(without_declared_missing(column) %in% c(attr(column, "labels", exact = TRUE), NA))
}

# factor() alone would write the code 100000 as 1e+05, which no new row's number matches.
code_factor <- function(codes) {
  levels <- sort(unique(codes))
  factor(codes, levels, if (is.numeric(codes)) sprintf("%.15g", levels) else levels)
}
