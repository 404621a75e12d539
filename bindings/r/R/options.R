# Arguments as the named list that the compiled code writes as JSON. The core judges their names
# and values.

# For these, a vector's names are columns or classes. For any other option they are left over from
# which() or sapply(), and mean nothing.
keyed_options <- c(
  "weights", "types", "missing", "limits", "labels", "priors", "thresholds", "costs", "levels"
)

as_options <- function(options) {
  if (length(options) == 0L) {
    return(options)
  }
  check_option_names(names(options), "options")
  for (name in names(options)) {
    value <- options[[name]]
    options[[name]] <- if (!is.null(value)) option_value(value, name)
  }
  options
}

check_option_names <- function(names, subject) {
  if (is.null(names) || anyNA(names) || !all(nzchar(names))) {
    abort("option", "each of the ", subject, " needs a name")
  }
  if (anyDuplicated(names) > 0L) {
    abort("option", quoted(names[duplicated(names)]), " is given twice among the ", subject)
  }
}

option_value <- function(value, name) {
  if (!name %in% keyed_options || is.null(names(value))) {
    return(option_vector(value, name))
  }
  value <- with_utf8_names(value)
  check_option_names(names(value), paste0("values of `", name, "`"))
  lapply(as.list(value), if (name == "limits") range_ends else option_vector, name)
}

# NA leaves an end open, and so do -Inf below and Inf above. The core takes a null for that.
range_ends <- function(ends, name) {
  lapply(seq_along(ends), function(i) {
    end <- if (is.list(ends) && !is.object(ends)) ends[[i]] else ends[i]
    is_open <- length(end) == 0L || isTRUE(is.na(end)) ||
      identical(as.vector(unclass(end)), if (i == 1L) -Inf else Inf)
    if (!is_open) option_vector(end, name)
  })
}

option_vector <- function(value, name) {
  if (is.list(value) && !inherits(value, "POSIXlt")) {
    return(lapply(value, option_vector, name))
  }
  if (!is_usable(value)) {
    abort("option", "`", name, "` must be numbers, text or logical, not ", class(value)[[1L]])
  }
  if (anyNA(value) || is.double(value) && any(is.infinite(value))) {
    abort("option", "`", name, "` must not hold NA or Inf")
  }
  as_utf8(if (is.object(value)) option_labels(value) else value)
}

option_labels <- function(value) {
  if (inherits(value, "POSIXt")) {
    sub(" 00:00:00", "", format(as.POSIXct(value), "%Y-%m-%d %H:%M:%S", tz = "UTC"), fixed = TRUE)
  } else if (inherits(value, c("factor", "Date"))) {
    as.character(value)
  } else {
    plain_column(value)
  }
}

# As in subset(), NA selects nothing: `outlier` is NA for a row that was not judged.
row_positions <- function(selected, row_count) {
  if (length(selected) != row_count) {
    abort(
      "option", "`rows` has ", length(selected), " logical values, but the table has ", row_count,
      " rows"
    )
  }
  which(selected)
}
